// Package awake measures time that passes while this process runs, so that a laptop's sleep spends no deadline.
package awake

import (
	"context"
	"strings"
	"time"
)

// Tick is the most that one suspension can cost.
const Tick = 200 * time.Millisecond

// WithTimeout returns a context that ends with cause once the process has been awake for limit.
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ; limit > 0; limit -= Tick {
			if !Sleep(ctx, min(limit, Tick)) {
				return
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}

// Sleep waits, and returns false if ctx ended first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Words returns a limit as a person would write it: 30m, not 30m0s.
func Words(limit time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(limit.String())
}
