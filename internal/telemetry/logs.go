package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"go.opentelemetry.io/otel/trace"
)

// startLogs writes logs to stderr, as HOULE_LOG_FORMAT (text or json) and HOULE_LOG_LEVEL say.
func startLogs(service string) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmp.Or(os.Getenv("HOULE_LOG_LEVEL"), "info"))); err != nil {
		return fmt.Errorf("HOULE_LOG_LEVEL takes debug, info, warn or error, not %q", os.Getenv("HOULE_LOG_LEVEL"))
	}
	switch format, options := os.Getenv("HOULE_LOG_FORMAT"), (&slog.HandlerOptions{Level: level}); format {
	case "json":
		slog.SetDefault(slog.New(traced{slog.NewJSONHandler(os.Stderr, options)}).With("service", service))
	case "text", "":
		slog.SetDefault(slog.New(traced{slog.NewTextHandler(os.Stderr, options)}))
	default:
		return fmt.Errorf("HOULE_LOG_FORMAT takes text or json, not %q", format)
	}
	return nil
}

// TraceID returns the current trace's, or "".
func TraceID(ctx context.Context) string {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return span.TraceID().String()
	}
	return ""
}

type traced struct{ slog.Handler }

func (h traced) Handle(ctx context.Context, record slog.Record) error {
	if id := TraceID(ctx); id != "" {
		record.AddAttrs(slog.String("trace_id", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h traced) WithAttrs(attrs []slog.Attr) slog.Handler { return traced{h.Handler.WithAttrs(attrs)} }

func (h traced) WithGroup(name string) slog.Handler { return traced{h.Handler.WithGroup(name)} }
