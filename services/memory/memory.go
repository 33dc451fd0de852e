// Package memory keeps what a project has learned, and finds what a task needs of it.
package memory

import (
	"context"
	"os"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/api"
	"github.com/houle-dev/houle/services/memory/internal/learn"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

// Config chooses the embedding model. Its zero value uses none.
type Config struct{ Source string }

// ConfigFromEnv reads HOULE_EMBEDDINGS.
func ConfigFromEnv() Config { return Config{os.Getenv("HOULE_EMBEDDINGS")} }

// Run serves memory until ctx ends.
func Run(ctx context.Context, env service.Env, _ Config) error {
	pool, err := postgres.Open(ctx, env.DatabaseURL, "memory", store.Migrations)
	if err != nil {
		return err
	}
	defer pool.Close()
	server := &api.Server{Library: library.New(pool, "")}
	return env.Serve(ctx, func(r grpc.ServiceRegistrar) { houlev1.RegisterMemoryServiceServer(r, server) }, func(ctx context.Context) error {
		return env.Bus.Consume(ctx, "memory", []string{"task_landed", "task_failed", "run_ended", "work_discarded"}, func(ctx context.Context, event *houlev1.Event) error {
			return server.Library.Write(ctx, event.ProjectId, func(edit *library.Edit) error { return learn.WriteBack(edit, event) })
		})
	})
}
