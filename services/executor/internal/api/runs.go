package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/jobs"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

func (s *Server) GetRun(ctx context.Context, request *houlev1.GetRunRequest) (*houlev1.Run, error) {
	record, err := s.load(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.report(ctx, record)
}

func (s *Server) ListRuns(ctx context.Context, request *houlev1.ListRunsRequest) (*houlev1.ListRunsResponse, error) {
	records, next, err := s.Store.List(ctx, request)
	if err != nil {
		return nil, err
	}
	page := &houlev1.ListRunsResponse{NextPageToken: next}
	for _, record := range records {
		record.Usage, record.Tasks, record.Verifications = runs.Total(record.Attempts), nil, nil
		page.Runs = append(page.Runs, record.Run)
	}
	return page, nil
}

func (s *Server) WatchRun(request *houlev1.GetRunRequest, stream grpc.ServerStreamingServer[houlev1.Run]) error {
	return s.watch(stream.Context(), request, stream.Send)
}

// watch hands over a run each time that it differs, until it has ended.
func (s *Server) watch(ctx context.Context, request *houlev1.GetRunRequest, send func(*houlev1.Run) error) error {
	changed, stop := s.Store.Signals.Watch(request.RunId)
	defer stop()
	var sent *houlev1.Run
	for {
		began := time.Now()
		run, err := s.GetRun(ctx, request)
		if err == nil && !proto.Equal(run, sent) {
			sent, err = run, send(run)
		}
		if err != nil || run.EndedAt != nil {
			return err
		}
		// However large the run, watching it takes a small share of the server's time.
		time.Sleep(max(20*time.Millisecond, min(10*time.Since(began), time.Second)))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-time.After(jobs.Reconcile):
		}
	}
}

func (s *Server) ListVerifications(ctx context.Context, request *houlev1.ListVerificationsRequest) (*houlev1.ListVerificationsResponse, error) {
	const pageBytes = 2 << 20
	record, err := s.load(ctx, request)
	if err != nil {
		return nil, err
	}
	from, err := offset(request.PageToken, len(record.Verifications))
	if err != nil {
		return nil, err
	}
	page, size := &houlev1.ListVerificationsResponse{}, 0
	for i, verification := range record.Verifications[from:] {
		if size > pageBytes {
			page.NextPageToken = strconv.Itoa(from + i)
			break
		}
		if verification.Evidence, err = s.Store.Cited(ctx, verification.Id); err != nil {
			return nil, err
		}
		page.Verifications, size = append(page.Verifications, verification), size+proto.Size(verification)
	}
	return page, nil
}

func (s *Server) ListAttempts(ctx context.Context, request *houlev1.ListAttemptsRequest) (*houlev1.ListAttemptsResponse, error) {
	const pageSize = 2000
	record, err := s.load(ctx, request)
	if err != nil {
		return nil, err
	}
	from, err := offset(request.PageToken, len(record.Attempts))
	if err != nil {
		return nil, err
	}
	page, byJob := &houlev1.ListAttemptsResponse{}, map[string]*houlev1.Attempt{}
	if from+pageSize < len(record.Attempts) {
		page.NextPageToken = strconv.Itoa(from + pageSize)
	}
	for _, a := range record.Attempts[from:min(from+pageSize, len(record.Attempts))] {
		byJob[a.JobId] = &houlev1.Attempt{
			Id: a.Id, TaskKey: a.TaskKey, Number: a.Number, State: a.State, JobId: a.JobId, Waiting: a.Waiting,
			StartedAt: a.StartedAt, EndedAt: a.EndedAt, LandedAt: a.LandedAt,
		}
		page.Attempts = append(page.Attempts, byJob[a.JobId])
	}
	delete(byJob, "")
	if len(byJob) == 0 {
		return page, nil
	}
	found, err := s.Jobs.ListJobs(ctx, &houlev1.ListJobsRequest{JobIds: slices.Collect(maps.Keys(byJob))})
	for _, job := range found.GetJobs() {
		byJob[job.Id].Worker = job.Worker
	}
	return page, err
}

// offset reads a page token that is a place in a list.
func offset(token string, length int) (int, error) {
	from, err := strconv.Atoi(cmp.Or(token, "0"))
	if err != nil || from < 0 || from > length {
		return 0, rpc.Invalid("pageToken is not one that this list gave.")
	}
	return from, nil
}
