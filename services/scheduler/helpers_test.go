package scheduler_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor"
	"github.com/houle-dev/houle/services/memory"
	"github.com/houle-dev/houle/services/planner"
	"github.com/houle-dev/houle/services/scheduler"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

func TestMain(m *testing.M) {
	sessionrunner.SuperviseIfAsked()
	testbed.Main(m)
}

// stack is all five services, with one project.
type stack struct {
	houlev1.SchedulerServiceClient
	t        testing.TB
	ctx      context.Context
	env      service.Env
	peers    scheduler.Peers
	stop     func()
	database *pgxpool.Pool
	repo     testbed.Repo
	project  string
	// outside is a folder that jobs can read.
	outside string
}

func newStack(t testing.TB, files testbed.Files) *stack {
	s := &stack{t: t, ctx: t.Context(), env: testbed.Env(t), repo: testbed.NewRepo(t, files), outside: t.TempDir()}
	workspaces := t.TempDir()
	start := func(run func(context.Context, service.Env) error) *grpc.ClientConn {
		conn, _ := testbed.Start(t, s.env, run)
		return conn
	}
	s.peers.Planner = start(planner.Run)
	remembering := start(func(ctx context.Context, env service.Env) error { return memory.Run(ctx, env, memory.Config{}) })
	s.peers.SessionRunner = start(func(ctx context.Context, env service.Env) error {
		return sessionrunner.Run(ctx, env, sessionrunner.Config{Workspaces: workspaces})
	})
	s.peers.Executor = start(func(ctx context.Context, env service.Env) error {
		return executor.Run(ctx, env, executor.Peers{Planner: s.peers.Planner, Memory: remembering, SessionRunner: s.peers.SessionRunner})
	})
	s.start()
	project, err := houlev1.NewExecutorServiceClient(s.peers.Executor).RegisterProject(s.ctx, &houlev1.RegisterProjectRequest{Path: s.repo.Dir})
	testbed.Must(t, err)
	s.project = project.Id
	s.database, err = pgxpool.New(s.ctx, s.env.DatabaseURL)
	testbed.Must(t, err)
	t.Cleanup(s.database.Close)
	return s
}

// start starts a replica of the scheduler, and turns to it.
func (s *stack) start() {
	conn, stop := testbed.Start(s.t, s.env, func(ctx context.Context, env service.Env) error { return scheduler.Run(ctx, env, s.peers) })
	s.SchedulerServiceClient, s.stop = houlev1.NewSchedulerServiceClient(conn), stop
}

// pass lets time go by while the scheduler is down, and then starts that many replicas.
func (s *stack) pass(downtime time.Duration, replicas int) {
	s.stop()
	_, err := s.database.Exec(s.ctx, "UPDATE scheduler.schedules SET next_run_at = next_run_at - $1::interval", downtime)
	testbed.Must(s.t, err)
	for range replicas {
		s.start()
	}
}

func (s *stack) asAgent() context.Context {
	return rpc.WithCaller(s.ctx, &houlev1.Caller{Name: "claude", Agent: true, Role: houlev1.Role_ROLE_MEMBER})
}

var hourly = &houlev1.Timing{Kind: &houlev1.Timing_Every{Every: durationpb.New(time.Hour)}}

func command(shell string) *houlev1.ScheduledAction {
	return &houlev1.ScheduledAction{Kind: &houlev1.ScheduledAction_Command{Command: shell}}
}

func (s *stack) tryAdd(ctx context.Context, name string, action *houlev1.ScheduledAction) (*houlev1.Schedule, error) {
	return s.CreateSchedule(ctx, &houlev1.CreateScheduleRequest{
		ProjectId: s.project, Name: name, Timing: hourly, Action: action,
		Environment: map[string]string{"PATH": "/usr/bin:/bin", "HOME": s.outside, "LANG": "fr_FR.UTF-8"},
	})
}

func (s *stack) add(ctx context.Context, name string, action *houlev1.ScheduledAction) *houlev1.Schedule {
	s.t.Helper()
	schedule, err := s.tryAdd(ctx, name, action)
	testbed.Must(s.t, err)
	return schedule
}

func (s *stack) named(name string) *houlev1.ScheduleRequest {
	return &houlev1.ScheduleRequest{ProjectId: s.project, ScheduleId: name}
}

// awaitHistory waits until a schedule's firings, newest first, are in these states.
func (s *stack) awaitHistory(name, want string) (firings []*houlev1.Firing) {
	s.t.Helper()
	testbed.Eventually(s.t, name+" has "+want, func() bool {
		list, err := s.ListFirings(s.ctx, s.named(name))
		testbed.Must(s.t, err)
		var states []string
		for _, firing := range list.Firings {
			states = append(states, houlev1.Word(firing.State))
		}
		got := strings.Join(states, " ")
		if firings = list.Firings; got != want && !strings.Contains(got, "running") && len(states) >= len(strings.Fields(want)) {
			s.t.Fatalf("%s has %v, not %s", name, firings, want)
		}
		return got == want
	})
	return firings
}

// runNow fires a schedule for the first time, and waits for it to end in a state.
func (s *stack) runNow(name, want string) *houlev1.Firing {
	s.t.Helper()
	_, err := s.RunScheduleNow(s.ctx, s.named(name))
	testbed.Must(s.t, err)
	return s.awaitHistory(name, want)[0]
}

func (s *stack) touch(name string) {
	testbed.Must(s.t, os.WriteFile(filepath.Join(s.outside, name), nil, 0o644))
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func mentions(t testing.TB, got, phrase string) {
	t.Helper()
	if !strings.Contains(got, phrase) {
		t.Errorf("%q is missing from %q", phrase, got)
	}
}

func refused(t testing.TB, err error, code codes.Code, phrase string) {
	t.Helper()
	equal(t, status.Code(err), code)
	mentions(t, rpc.Message(err), phrase)
}
