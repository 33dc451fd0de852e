package rpc

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/text"
)

// These errors are for people: a sentence that gives the cause and the remedy. It reaches them unchanged,
// however the error is wrapped on its way.

// Invalid is input that can never work.
func Invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// NotFound is something named that does not exist.
func NotFound(format string, args ...any) error {
	return status.Errorf(codes.NotFound, format, args...)
}

// Refused is a sound request that the present state does not allow.
func Refused(format string, args ...any) error {
	return status.Errorf(codes.FailedPrecondition, format, args...)
}

// Raced is a request that lost to another; reading again and repeating may work.
func Raced(format string, args ...any) error {
	return status.Errorf(codes.Aborted, format, args...)
}

// Forbidden is something that this caller may not do.
func Forbidden(format string, args ...any) error {
	return status.Errorf(codes.PermissionDenied, format, args...)
}

// Unauthenticated is a missing or wrong token.
func Unauthenticated(format string, args ...any) error {
	return status.Errorf(codes.Unauthenticated, format, args...)
}

// Unavailable is a call that may work if it is repeated unchanged.
func Unavailable(format string, args ...any) error {
	return status.Errorf(codes.Unavailable, format, args...)
}

// OrNotFound turns "no rows" into NotFound, and leaves other errors as they are.
func OrNotFound(err error, format string, args ...any) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return NotFound(format, args...)
	}
	return err
}

// IsTransient says whether a service or the database was unreachable, so that the same call may work later.
func IsTransient(err error) bool {
	return status.Code(err) == codes.Unavailable || postgres.IsUnavailable(err)
}

// IsDiskFull recognises a full disk in the words of the kernel, of git or of Postgres, through any service.
func IsDiskFull(err error) bool {
	message := strings.ToLower(Message(err))
	return status.Code(err) != codes.InvalidArgument &&
		(strings.Contains(message, "no space left on device") || strings.Contains(message, "disk quota exceeded"))
}

// Message is an error's sentence, without gRPC's framing.
func Message(err error) string {
	if err == nil {
		return ""
	}
	if known := statusOf(err); known != nil {
		return known.Message()
	}
	return err.Error()
}

func statusOf(err error) *status.Status {
	var carrier interface{ GRPCStatus() *status.Status }
	if errors.As(err, &carrier) {
		return carrier.GRPCStatus()
	}
	return nil
}

// Translate is the one place where errors become gRPC codes.
func Translate(ctx context.Context, method string, err error) error {
	switch known := statusOf(err); {
	case err == nil:
		return nil
	case known != nil:
		return known.Err()
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	case IsDiskFull(err):
		return status.Error(codes.ResourceExhausted, "Houle cannot write: no space left on device. Free some, then try again.")
	case postgres.IsUnavailable(err):
		return status.Error(codes.Unavailable, "The database is not answering. Try again in a moment.")
	}
	slog.ErrorContext(ctx, "call failed", "method", method, "error", text.Valid(err.Error()))
	return status.Error(codes.Internal, "Houle met an unexpected error. The server's log has it; `houle status` says where that is.")
}
