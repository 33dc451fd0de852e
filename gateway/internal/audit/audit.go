// Package audit records who changed what, and who was refused.
package audit

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	"github.com/houle-dev/houle/internal/text"
)

// Log is the audit log.
type Log struct{ Store *store.Queries }

// Begin records a call before it is made, so that no change goes unrecorded. end adds how it went.
func (l Log) Begin(ctx context.Context, action, projectID string, request proto.Message) (end func(reply any, err error), err error) {
	position, err := l.add(ctx, action, projectID, strings.Join(describe(request.ProtoReflect(), ""), " "), "")
	if err != nil && rpc.IsDiskFull(err) { // or nobody could cancel a run or free space
		slog.ErrorContext(ctx, "a call is missing from the audit log", "action", action, "caller", rpc.Caller(ctx).Name, "error", err)
		err = nil
	}
	return func(reply any, failure error) {
		resultID := ""
		if made, ok := reply.(interface{ GetId() string }); ok && failure == nil {
			resultID = made.GetId()
		}
		if err := l.Store.AuditEnd(context.WithoutCancel(ctx), status.Code(failure).String(), resultID, position); err != nil {
			slog.WarnContext(ctx, "an outcome is missing from the audit log", "action", action, "error", err)
		}
	}, err
}

// Record adds something that has already happened, in no project.
func (l Log) Record(ctx context.Context, action, detail string, failure error) {
	if _, err := l.add(ctx, action, "", detail, status.Code(failure).String()); err != nil {
		slog.ErrorContext(ctx, "a call is missing from the audit log", "action", action, "caller", rpc.Caller(ctx).Name, "error", err)
	}
}

func (l Log) add(ctx context.Context, action, projectID, detail, outcome string) (int64, error) {
	caller := rpc.Caller(ctx)
	return l.Store.AuditBegin(ctx, store.AuditBeginParams{
		Actor: text.Line(caller.Name), UserID: caller.UserId, Agent: caller.Agent, ProjectID: text.Head(text.Line(projectID), 100),
		Action: action, Detail: text.Head(detail, 1000), Outcome: outcome, TraceID: telemetry.TraceID(ctx),
	})
}

// describe gives the value of ids, names and choices, and only the name of any other field that is set: a list of
// what to leave out would let the next secret in.
func describe(message protoreflect.Message, prefix string) (parts []string) {
	for i, fields := 0, message.Descriptor().Fields(); i < fields.Len(); i++ {
		field := fields.Get(i)
		name, value := prefix+field.JSONName(), message.Get(field)
		switch {
		case !message.Has(field) || name == "projectId":
		case field.IsList() || field.IsMap() || field.Kind() == protoreflect.BytesKind || field.Kind() == protoreflect.StringKind && !isName(field):
			parts = append(parts, name)
		case field.Message() != nil:
			parts = append(parts, describe(value.Message(), name+".")...)
		case field.Kind() == protoreflect.StringKind:
			parts = append(parts, fmt.Sprintf("%s=%q", name, text.Head(withoutLogin(value.String()), 100)))
		case field.Enum() != nil && field.Enum().Values().ByNumber(value.Enum()) != nil:
			parts = append(parts, fmt.Sprint(name, "=", field.Enum().Values().ByNumber(value.Enum()).Name()))
		default:
			parts = append(parts, fmt.Sprint(name, "=", value))
		}
	}
	return parts
}

// withoutLogin is for a URL that was refused for holding one.
func withoutLogin(value string) string {
	if scheme, rest, isURL := strings.Cut(value, "://"); isURL {
		return scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	return value
}

func isName(field protoreflect.FieldDescriptor) bool {
	name := string(field.Name())
	return strings.HasSuffix(name, "_id") || slices.Contains([]string{"name", "title", "user", "profile", "email", "task_key", "agent", "worker", "path", "file_name", "base"}, name)
}
