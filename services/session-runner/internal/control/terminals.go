package control

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// scrollbackBytes is the least that a terminal keeps of its output. It is kept in memory, never stored.
const scrollbackBytes = 1 << 20

// screen is the control's end of one session's terminal.
type screen struct {
	jobID string
	typed chan *houlev1.WriteTerminalRequest
	// closed does when its worker has no more to send.
	closed chan struct{}

	mu   sync.Mutex
	kept []byte
	// total counts all that has been printed.
	total int
}

func (s *screen) print(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept, s.total = append(s.kept, data...), s.total+len(data); len(s.kept) > 2*scrollbackBytes {
		s.kept = append([]byte(nil), s.kept[len(s.kept)-scrollbackBytes:]...)
	}
}

// since returns what is kept of the output past an offset. An offset from an earlier session gets all of it.
func (s *screen) since(offset int) *houlev1.TerminalOutput {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset > s.total {
		offset = 0
	}
	return &houlev1.TerminalOutput{Data: s.kept[max(0, len(s.kept)-(s.total-offset)):], Offset: float64(s.total)}
}

func (c *Control) ServeTerminal(stream houlev1.WorkerService_ServeTerminalServer) error {
	hello, err := stream.Recv()
	if err != nil {
		return err
	}
	job, err := c.leased(stream.Context(), hello.Lease)
	if err != nil {
		return err
	}
	s := &screen{jobID: job.ID, typed: make(chan *houlev1.WriteTerminalRequest), closed: make(chan struct{})}
	c.live.terminals.Store(job.Transcript, s)
	c.changes.ring(job.Transcript)
	var failure error
	go func() {
		defer c.changes.ring(job.Transcript)
		defer close(s.closed)
		for failure == nil {
			var output *houlev1.ServeTerminalRequest
			output, failure = stream.Recv()
			s.print(output.GetData())
			c.changes.ring(job.Transcript)
		}
	}()
	for {
		select {
		case typed := <-s.typed:
			_ = stream.Send(typed) // a broken stream shows in Recv
		case <-s.closed:
			if errors.Is(failure, io.EOF) {
				return nil
			}
			return failure
		}
	}
}

// screenOf returns the terminal of a conversation's latest session, once that has started.
func (c *Control) screenOf(ctx context.Context, request addressed) (found *screen, transcript string, err error) {
	row, err := c.conversation(ctx, request)
	if err != nil {
		return nil, "", err
	} else if row.Conversation.Kind != int32(terminal) {
		return nil, "", rpc.Refused("%s has a chat, not a terminal. `houle term %[1]s` replaces it with one.", request.GetAgent())
	}
	isLatest := func() bool {
		stored, _ := c.live.terminals.Load(row.Conversation.ID)
		found, _ = stored.(*screen)
		return found != nil && found.jobID == row.Job.ID
	}
	err = c.changes.await(ctx, row.Conversation.ID, startPatience, func() (bool, error) {
		if isLatest() {
			return true, nil
		}
		job, err := c.db.JobGet(ctx, row.Job.ID)
		return job.State == ended, err
	})
	if err == nil && !isLatest() {
		err = terminalStopped(request)
	}
	return found, row.Conversation.ID, err
}

func terminalStopped(request addressed) error {
	return rpc.Refused("The terminal of %s has stopped. `houle term %[1]s` starts it again.", request.GetAgent())
}

func (c *Control) WatchTerminal(request *houlev1.WatchTerminalRequest, stream grpc.ServerStreamingServer[houlev1.TerminalOutput]) error {
	s, transcript, err := c.screenOf(stream.Context(), request)
	if err != nil {
		return err
	}
	offset, sent := max(0, int(request.After)), false
	return c.changes.await(stream.Context(), transcript, forever, func() (over bool, err error) {
		select {
		case <-s.closed:
			over = true
		default:
		}
		if output := s.since(offset); len(output.Data) > 0 || !sent {
			offset, sent, err = int(output.Offset), true, stream.Send(output)
		}
		return over, err
	})
}

func (c *Control) WriteTerminal(ctx context.Context, request *houlev1.WriteTerminalRequest) (*houlev1.WriteTerminalResponse, error) {
	s, _, err := c.screenOf(ctx, request)
	if err != nil {
		return nil, err
	}
	select {
	case s.typed <- request:
		return &houlev1.WriteTerminalResponse{}, nil
	case <-s.closed:
		return nil, terminalStopped(request)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
