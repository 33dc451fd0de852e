// Package telemetry sets up OpenTelemetry. Nothing is sent anywhere unless the standard variables name a collector.
package telemetry

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Telemetry is one process's logs, traces and metrics.
type Telemetry struct {
	stops []func(context.Context) error
	ready atomic.Bool
}

// Start sets them up. Traces and metrics go out over OTLP/HTTP.
func Start(ctx context.Context, service string) (*Telemetry, error) {
	t, about := &Telemetry{}, resource.NewSchemaless(attribute.String("service.name", service))
	// With no collector nothing is recorded, but logs and the audit log still get their trace ids.
	destination := sdktrace.WithSampler(sdktrace.NeverSample())
	if hasCollector("TRACES") {
		exporter, err := otlptracehttp.New(ctx)
		if err != nil {
			return nil, err
		}
		destination = sdktrace.WithBatcher(exporter)
	}
	provider := sdktrace.NewTracerProvider(destination, sdktrace.WithResource(about))
	otel.SetTracerProvider(provider)
	otel.SetTextMapPropagator(propagation.TraceContext{})
	t.stops = append(t.stops, provider.Shutdown)
	return t, errors.Join(startLogs(service), t.startMetrics(ctx, about))
}

func hasCollector(signal string) bool {
	return os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT") != ""
}

// Stop sends what remains.
func (t *Telemetry) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	for _, stop := range t.stops {
		_ = stop(ctx)
	}
}

// Span starts a span of Houle's own.
func Span(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	return otel.Tracer("houle").Start(ctx, name, options...)
}

// Parent returns the current span as a W3C traceparent, to store or send with work that happens later.
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// WithParent continues the trace that Parent described.
func WithParent(ctx context.Context, parent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
}
