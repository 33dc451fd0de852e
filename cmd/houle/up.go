package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/certs"
	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/telemetry"
)

// runEverything is `houle up`: all the services in this process, with their own NATS and Postgres.
func runEverything(ctx context.Context, home local.Home, address string) (err error) {
	report := local.Launcher()
	defer func() { report(err) }()
	claim, err := home.Claim(ctx)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(claim) // collecting it would free its lock
	listener, err := listenPublicly(address, claim.LastURL)
	if err != nil {
		return err
	}
	url := localURL(listener)
	if listener, err = certs.Secure(listener); err != nil {
		return err
	}
	observed, err := telemetry.Start(ctx, "houle")
	if err != nil {
		return err
	}
	defer observed.Stop()

	env := service.Env{DatabaseURL: os.Getenv("HOULE_DATABASE_URL"), Token: ids.Secret("service")}
	if env.DatabaseURL == "" {
		database, err := postgres.Start(ctx, home.Private("postgres"))
		if err != nil {
			return err
		}
		defer database.Stop()
		env.DatabaseURL = database.URL("postgres")
	}
	if env.Bus, err = events.Embed(ctx, home.Private("nats")); err != nil {
		return err
	}
	defer env.Bus.Close()

	running := newParts(ctx)
	defer running.stop()
	w := wiring{home: home, url: url, conns: map[string]*grpc.ClientConn{}}
	listeners := map[string]net.Listener{}
	for _, name := range serviceNames {
		if listeners[name], w.conns[name], err = rpc.InProcess(env.Token); err != nil {
			return err
		}
	}
	for _, name := range serviceNames {
		env := env
		env.Listener = listeners[name]
		running.start(name, func(ctx context.Context) error { return w.runService(ctx, name, env) })
	}
	ready := make(chan struct{})
	env.Listener, env.Ready = listener, func() { close(ready) }
	running.start("gateway", func(ctx context.Context) error { return w.runGateway(ctx, env) })

	for _, conn := range w.conns {
		_, err := grpc_health_v1.NewHealthClient(conn).Check(running.ctx, &grpc_health_v1.HealthCheckRequest{}, grpc.WaitForReady(true))
		if err != nil {
			return cmp.Or(context.Cause(running.ctx), err)
		}
	}
	select {
	case <-ready:
	case <-running.ctx.Done():
		return context.Cause(running.ctx)
	}
	observed.Ready()
	if err := claim.Announce(w.url); err != nil {
		return err
	}
	report(nil)
	slog.Info("Houle is running", "url", w.url)

	<-running.ctx.Done()
	if ctx.Err() == nil {
		return context.Cause(running.ctx)
	}
	return claim.Withdraw()
}

// parts are the services of one process. ctx ends, with the cause, when any of them does.
type parts struct {
	ctx   context.Context
	fail  context.CancelCauseFunc
	stops []func()
}

func newParts(ctx context.Context) *parts {
	p := &parts{}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	return p
}

func (p *parts) start(name string, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(p.ctx))
	done := make(chan struct{})
	p.stops = append(p.stops, func() { cancel(); <-done })
	go func() {
		defer close(done)
		p.fail(fmt.Errorf("the %s stopped: %w", name, run(ctx)))
	}()
}

// stop ends the parts last first, so that none loses a service that it calls.
func (p *parts) stop() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
}

// listenPublicly takes the address asked for, or else the last one used if it is free.
func listenPublicly(address, lastURL string) (net.Listener, error) {
	if last, known := strings.CutPrefix(lastURL, certs.Scheme()+"://"); address == "" && known {
		if listener, err := listen(last); err == nil {
			return listener, nil
		}
	}
	return listen(cmp.Or(address, "127.0.0.1:0"))
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, rpc.Invalid("%s is already in use: stop what listens there, or choose another port with --listen (port 0 picks a free one).", address)
	} else if err != nil {
		return nil, rpc.Invalid("Cannot listen on %q (%v): give --listen an address such as 127.0.0.1:7400.", address, errors.Unwrap(err))
	}
	return listener, nil
}

// localURL is how programs on this machine reach a listener.
func localURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return certs.Scheme() + "://" + address.String()
}
