package driver

import (
	"context"

	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// lane does one long piece of work at a time, beside the driver's loop.
type lane struct {
	done   chan error
	cancel context.CancelFunc
	// moves is how many moves the run had made when the work began.
	moves int
}

func (l *lane) busy() bool { return l.done != nil }

// start begins work unless the lane is busy. wake is called once it can be reaped.
func (l *lane) start(ctx context.Context, view *runs.View, wake func(), work func(context.Context) error) {
	if l.busy() {
		return
	}
	ctx, l.cancel = context.WithCancel(ctx)
	done := make(chan error, 1)
	l.done, l.moves = done, len(view.Transitions)
	go func() {
		err := work(ctx)
		if ctx.Err() != nil {
			err = nil
		}
		done <- err
		wake()
	}()
}

// keepOnlyFor abandons the work if the run has been stopped or sent back since it began. Going on to post_run is no
// reason to.
func (l *lane) keepOnlyFor(view *runs.View) {
	if l.busy() && len(view.Transitions) != l.moves && view.State != runs.PostRun {
		l.cancel()
	}
}

// reap frees the lane if its work has finished.
func (l *lane) reap() (finished bool, err error) {
	select {
	case err := <-l.done:
		l.cancel()
		l.done = nil
		return true, err
	default:
		return false, nil
	}
}

func (l *lane) wait() {
	if l.busy() {
		l.cancel()
		<-l.done
	}
}
