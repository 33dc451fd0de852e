package main

import (
	"context"
	"net"
	"net/url"
	"os"
	"os/user"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/gateway"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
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
	// shared says that each part has a process of its own, and perhaps a machine.
	shared bool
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
		peers := executor.Peers{Planner: w.conns["planner"], Memory: w.conns["memory"], SessionRunner: w.conns["session-runner"]}
		if w.shared {
			// On the same interface as the executor itself.
			host, _, _ := net.SplitHostPort(env.Listener.Addr().String())
			_, port, _ := net.SplitHostPort(addressOf("hub"))
			if peers.HubListener, err = listenSecurely(net.JoinHostPort(host, port)); err != nil {
				return err
			}
			peers.HubURL = urlOf("hub")
		}
		return executor.Run(ctx, env, peers)

	default:
		return scheduler.Run(ctx, env, scheduler.Peers{Planner: w.conns["planner"], Executor: w.conns["executor"], SessionRunner: w.conns["session-runner"]})
	}
}

func (w wiring) runGateway(ctx context.Context, env service.Env) error {
	config := gateway.Config{
		Owner: houlev1.OwnerID, PublicHosts: listIn("HOULE_PUBLIC_HOST"),
		OIDC: gateway.OIDC{
			Issuer: os.Getenv("HOULE_OIDC_ISSUER"), ClientID: os.Getenv("HOULE_OIDC_CLIENT_ID"),
			ClientSecret: os.Getenv("HOULE_OIDC_CLIENT_SECRET"), Domains: listIn("HOULE_OIDC_DOMAINS"),
		},
		Planner: w.conns["planner"], Executor: w.conns["executor"], Memory: w.conns["memory"],
		SessionRunner: w.conns["session-runner"], Scheduler: w.conns["scheduler"],
	}
	if own, err := url.Parse(w.url); err == nil {
		config.PublicHosts = append(config.PublicHosts, own.Hostname())
	}
	if account, err := user.Current(); err == nil && !w.shared {
		config.Owner = account.Username
	}
	limit, err := numberIn("HOULE_RATE_LIMIT", 100)
	if config.CallsPerSecond = float64(limit); err != nil {
		return err
	}
	if config.OwnerToken, err = w.home.Token(); err != nil {
		return err
	}
	return gateway.Run(ctx, env, config)
}
