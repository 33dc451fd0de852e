package main

import (
	"context"
	"os"
	"os/user"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/gateway"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/services/executor"
	"github.com/houle-dev/houle/services/memory"
	"github.com/houle-dev/houle/services/planner"
	"github.com/houle-dev/houle/services/scheduler"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

// serviceNames lists the services so that each comes before those that call it.
var serviceNames = []string{"planner", "memory", "session-runner", "executor", "scheduler"}

// wiring is how the parts of one instance find each other, in one process or in several.
type wiring struct {
	home local.Home
	// url is the gateway's address, as agents reach it.
	url   string
	conns map[string]*grpc.ClientConn
}

func (w wiring) runService(ctx context.Context, name string, env service.Env) (err error) {
	if env.Dir, err = w.home.Folder(name); err != nil {
		return err
	}
	switch name {
	case "planner":
		return planner.Run(ctx, env)

	case "memory":
		return memory.Run(ctx, env, memory.ConfigFromEnv())

	case "session-runner":
		config, err := workerConfig(w.home, w.url)
		if err != nil {
			return err
		}
		return sessionrunner.Run(ctx, env, config)

	case "executor":
		return executor.Run(ctx, env, executor.Peers{Planner: w.conns["planner"], Memory: w.conns["memory"], SessionRunner: w.conns["session-runner"]})

	case "scheduler":
		return scheduler.Run(ctx, env, scheduler.Peers{Planner: w.conns["planner"], Executor: w.conns["executor"], SessionRunner: w.conns["session-runner"]})

	default:
		return env.Serve(ctx, func(grpc.ServiceRegistrar) {})
	}
}

func (w wiring) runGateway(ctx context.Context, env service.Env) error {
	token, err := w.home.Token()
	if err != nil {
		return err
	}
	owner := "owner"
	if account, err := user.Current(); err == nil {
		owner = account.Username
	}
	return gateway.Run(ctx, gateway.Config{
		Listener: env.Listener, Bus: env.Bus, Owner: owner, OwnerToken: token, PublicHost: os.Getenv("HOULE_PUBLIC_HOST"),
		Planner: w.conns["planner"], Executor: w.conns["executor"], Memory: w.conns["memory"],
		SessionRunner: w.conns["session-runner"], Scheduler: w.conns["scheduler"],
	})
}
