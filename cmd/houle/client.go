package main

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/certs"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// client is the CLI's connection to the gateway.
type client struct {
	url           string
	conn          *grpc.ClientConn
	gateway       houlev1.GatewayServiceClient
	planner       houlev1.PlannerServiceClient
	executor      houlev1.ExecutorServiceClient
	reviews       houlev1.ReviewServiceClient
	errands       houlev1.ErrandServiceClient
	memory        houlev1.MemoryServiceClient
	sessions      houlev1.SessionRunnerServiceClient
	scheduler     houlev1.SchedulerServiceClient
	agents        houlev1.AgentServiceClient
	conversations houlev1.ConversationServiceClient
	team          houlev1.TeamServiceClient
	sideJobs      houlev1.SideJobServiceClient
	// home is empty when HOULE_TOKEN or a login names a server that this command does not manage.
	home local.Home
	// project is set for commands made with inProject.
	project *houlev1.Project
}

type action = func(ctx context.Context, c *client, args []string) error

// withServer makes the body of a command that needs the server.
func withServer(act action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := connect(command.Context())
		if err != nil {
			return err
		}
		return act(command.Context(), c, args)
	}
}

// inProject makes the body of a command that works on the current repository's project.
func inProject(act action) func(*cobra.Command, []string) error {
	return withServer(func(ctx context.Context, c *client, args []string) (err error) {
		if c.project, err = c.findProject(ctx); err != nil {
			return err
		}
		return act(ctx, c, args)
	})
}

func connect(ctx context.Context) (*client, error) {
	home, err := local.FindHome()
	if token := os.Getenv("HOULE_TOKEN"); token != "" {
		address := os.Getenv("HOULE_URL")
		if address == "" && err == nil {
			address = home.Status().Url
		}
		if address == "" {
			return nil, rpc.Invalid("HOULE_TOKEN is set, but no server is running here. Set HOULE_URL to the server's address.")
		}
		return dial(address, token)
	}
	if err != nil {
		return nil, err
	}
	if login := home.Login(); login != nil {
		return dial(login.Url, login.Token)
	}
	c, _, err := connectLocal(ctx, home, "")
	return c, err
}

// connectLocal starts the home's server if none runs, and replaces an idle one of another build.
func connectLocal(ctx context.Context, home local.Home, listen string) (*client, *houlev1.ServerStatus, error) {
	server, err := home.Start(ctx, listen)
	if err != nil {
		return nil, nil, err
	}
	c, err := dialLocal(home, server)
	if err != nil || server.Build == local.Build() {
		return c, server, err
	}
	activity, err := c.executor.GetActivity(ctx, &houlev1.GetActivityRequest{})
	if err != nil {
		return nil, nil, rpc.Refused("The running server is another build of Houle, and does not answer (%s). Stop it with `houle down`.", rpc.Message(err))
	}
	if activity.WorkingRuns > 0 {
		return nil, nil, rpc.Refused("The running server is another build of Houle, and is busy with %s. Wait, or stop it with `houle down`: runs carry on from their saved work when it next starts.",
			text.Count(activity.WorkingRuns, "run"))
	}
	tell("Restarting the idle server, which is another build of Houle.")
	if err := home.Stop(ctx); err != nil {
		return nil, nil, err
	}
	return connectLocal(ctx, home, listen)
}

func dialLocal(home local.Home, server *houlev1.ServerStatus) (*client, error) {
	token, err := home.Token()
	if err != nil {
		return nil, err
	}
	c, err := dial(server.Url, token)
	if err == nil {
		c.home = home
	}
	return c, err
}

func parseServerURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || strings.Trim(parsed.Path, "/") != "" {
		return nil, rpc.Invalid("A server's address looks like https://houle.example.com or http://127.0.0.1:7400, not %q.", address)
	}
	return parsed, nil
}

func dial(address, token string) (*client, error) {
	parsed, err := parseServerURL(address)
	if err != nil {
		return nil, err
	}
	options := []grpc.DialOption{grpc.WithAuthority(parsed.Host)}
	if parsed.Scheme == "https" {
		trust, err := certs.Client()
		if err != nil {
			return nil, err
		}
		options = append(options, rpc.WithTLS(trust))
	}
	conn, err := rpc.Dial(net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), parsed.Scheme)), token, options...)
	return &client{
		url:       strings.TrimSuffix(address, "/"),
		conn:      conn,
		gateway:   houlev1.NewGatewayServiceClient(conn),
		planner:   houlev1.NewPlannerServiceClient(conn),
		executor:  houlev1.NewExecutorServiceClient(conn),
		reviews:   houlev1.NewReviewServiceClient(conn),
		errands:   houlev1.NewErrandServiceClient(conn),
		memory:    houlev1.NewMemoryServiceClient(conn),
		sessions:  houlev1.NewSessionRunnerServiceClient(conn),
		scheduler: houlev1.NewSchedulerServiceClient(conn),

		agents:        houlev1.NewAgentServiceClient(conn),
		conversations: houlev1.NewConversationServiceClient(conn),
		team:          houlev1.NewTeamServiceClient(conn),
		sideJobs:      houlev1.NewSideJobServiceClient(conn),
	}, err
}

// repositoryTop finds the current repository without starting git, which would slow every command.
func repositoryTop() (string, error) {
	start, err := os.Getwd()
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return cmp.Or(readTakeover(dir).Project, dir), nil
		}
		if dir == filepath.Dir(dir) {
			return "", rpc.Invalid("%s is not in a git repository: go to one, or make one with `git init` and a first commit.", start)
		}
	}
}
