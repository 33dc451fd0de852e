// Package memory keeps what a project has learned, and finds what a task needs of it.
package memory

import (
	"context"
	"path/filepath"
	"time"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/api"
	"github.com/houle-dev/houle/services/memory/internal/chores"
	"github.com/houle-dev/houle/services/memory/internal/code"
	"github.com/houle-dev/houle/services/memory/internal/embedding"
	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/learn"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/meaning"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

// idle is how long a project stays in this process's memory unused. It outlasts a task's time-out.
const idle = 2 * time.Hour

// Config chooses the embedding model. Its zero value uses none.
type Config = embedding.Config

// ConfigFromEnv reads the variables that docs/memory.md lists.
func ConfigFromEnv() Config { return embedding.ConfigFromEnv() }

// Migrations are those of the service's schema.
var Migrations = store.Migrations

// Run serves memory until ctx ends.
func Run(ctx context.Context, env service.Env, config Config) error {
	pool, err := postgres.Open(ctx, env.DatabaseURL, "memory", store.Migrations)
	if err != nil {
		return err
	}
	defer pool.Close()
	if config.Cache == "" {
		config.Cache = filepath.Join(env.Dir, "models")
	}
	embedder := embedding.New(config)
	defer embedder.Close()

	queries, books := store.New(pool), library.New(pool, embedder.Name())
	hubs := &hub.Copies{Dir: filepath.Join(env.Dir, "hubs"), ServiceToken: env.Token}
	m := memory{queries, &api.Server{
		Library: books,
		History: chores.New("reading history", learn.Follower{Library: books, Queries: queries, Hubs: hubs}.Follow),
		Code:    code.NewIndexer(queries, hubs),
		Meaning: meaning.NewWorker(embedder, books),
	}}
	books.Changed = m.Meaning.Wake
	books.Written = func(projectID string) { env.Bus.Touch(projectID, houlev1.Topic_TOPIC_MEMORY, "") }
	consume := func(ctx context.Context) error {
		return env.Bus.Consume(ctx, "memory", []string{"project_synced", "task_landed", "task_failed", "run_ended", "work_discarded"}, m.hear)
	}
	return env.Serve(ctx, func(registrar grpc.ServiceRegistrar) { houlev1.RegisterMemoryServiceServer(registrar, m.Server) },
		consume, m.History.Run, m.Code.Run, m.Meaning.Run, m.reconcile)
}

type memory struct {
	queries *store.Queries
	*api.Server
}

// hear stores what an event says, and leaves the long work that follows to the chores.
func (m memory) hear(ctx context.Context, event *houlev1.Event) error {
	if synced := event.GetProjectSynced(); synced != nil {
		err := m.queries.ProjectAnnounce(ctx, store.ProjectAnnounceParams{
			ID: event.ProjectId, Hub: synced.Hub, UserCommit: synced.Commit, DefaultCommit: synced.DefaultCommit, SyncedAt: event.At.AsTime(),
		})
		if err == nil {
			m.History.Add(event.ProjectId)
			m.Code.Nearest(event.ProjectId, synced.Hub, synced.Commit)
		}
		return err
	}
	if landed := event.GetTaskLanded(); landed.GetCommit() != "" {
		m.Code.Nearest(event.ProjectId, landed.Hub, landed.Commit)
	}
	return m.Library.Write(ctx, event.ProjectId, func(edit *library.Edit) error { return learn.WriteBack(edit, event) })
}

// reconcile takes up what a crash interrupted, and frees idle projects.
func (m memory) reconcile(ctx context.Context) error {
	for {
		behind, _ := m.queries.ProjectsBehind(ctx) // on an error, the next pass finds them
		for _, projectID := range behind {
			m.History.Add(projectID)
		}
		m.Library.Forget(time.Now().Add(-idle))
		m.Code.Forget(time.Now().Add(-idle))
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(5 * time.Minute):
		}
	}
}
