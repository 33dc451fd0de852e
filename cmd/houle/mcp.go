package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/gateway/mcp"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func mcpCommand() *cobra.Command {
	command := &cobra.Command{Use: "mcp", Short: "Serve Houle's tools to an agent, on the standard input and output", Args: cobra.NoArgs, RunE: withServer(serveMCP)}
	command.AddCommand(&cobra.Command{
		Use: "install claude|codex|opencode|gemini", Short: "Register `houle mcp` with one of your own agents",
		ValidArgs: []string{"claude", "codex", "opencode", "gemini"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: atHome(installMCP),
	})
	return command
}

func serveMCP(ctx context.Context, c *client, _ []string) error {
	caller, err := c.gateway.GetCaller(ctx, &houlev1.GetCallerRequest{})
	if err != nil {
		return err
	}
	var found atomic.Pointer[houlev1.Project]
	session := mcp.Session{API: c.conn, Caller: caller, URL: c.url, Project: func(ctx context.Context) (string, error) {
		// An agent's session may outlast the server, which any command starts again.
		if c.home != "" && !c.home.Status().Running {
			found.Store(nil)
			if _, err := c.home.Start(ctx, ""); err != nil {
				return "", err
			}
		}
		if project := found.Load(); project != nil {
			return project.Id, nil
		}
		project, err := c.findProject(ctx)
		found.Store(project)
		return project.GetId(), err
	}}
	if !caller.Agent {
		session.Environment = shellEnvironment()
	}
	if err := session.ServeStdio(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// installMCP has the agent write its own settings, since it knows their place and keeps the user's other entries.
func installMCP(command *cobra.Command, home local.Home, args []string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	agent, variable := args[0], "HOULE_HOME="+string(home) // some agents pass on almost none of their environment
	patience := askTimeout() + time.Minute                 // or the agent would give up on ask_agent first
	entry, _ := json.Marshal(map[string]any{               // of plain values
		"type": "stdio", "command": program, "args": []string{"mcp"}, "env": map[string]local.Home{"HOULE_HOME": home}, "timeout": patience.Milliseconds(),
	})
	verb, add := "add", map[string][]string{
		"claude":   {"--scope", "user", "houle", string(entry)},
		"codex":    {"houle", "--env", variable, "--", program, "mcp"},
		"opencode": {"houle", "--env", variable, "--", program, "mcp"},
		"gemini":   {"--scope", "user", "houle", program, "mcp", "--env", variable, "--timeout", fmt.Sprint(patience.Milliseconds())},
	}[agent]
	if agent == "claude" { // it alone refuses to replace an entry; there may be none to remove
		_ = exec.CommandContext(command.Context(), agent, "mcp", "remove", "--scope", "user", "houle").Run()
		verb = "add-json"
	}
	output, err := exec.CommandContext(command.Context(), agent, slices.Concat([]string{"mcp", verb}, add)...).CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return rpc.Refused("%s is not on PATH. Install it first.", agent)
	} else if err != nil {
		return fmt.Errorf("`%s mcp add` failed (%w): %s", agent, err, text.Tail(strings.TrimSpace(string(output)), 2000))
	}
	if err := raiseTimeout(agent, patience); err != nil {
		tell("%s keeps its own time-out for tools, which may be too short for ask_agent: %v", agent, err)
	}
	return show(&houlev1.McpRegistration{Agent: agent, Command: []string{program, "mcp"}}, func() {
		say("%s has Houle's tools from its next start, in any repository.", agent)
	})
}

// raiseTimeout adds a line to the entry that an agent has just written, for those whose command has no such option.
func raiseTimeout(agent string, patience time.Duration) error {
	home, _ := os.UserHomeDir() // without one, the agent has just failed
	var files []string
	var heading, line string
	switch agent {
	case "codex":
		files = []string{filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")}
		heading, line = "[mcp_servers.houle]", fmt.Sprintf("\ntool_timeout_sec = %.0f", patience.Seconds())
	case "opencode":
		files, _ = filepath.Glob(filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode", "opencode.json*"))
		heading, line = `"houle": {`, fmt.Sprintf("\n      \"timeout\": %d,", patience.Milliseconds())
	default:
		return nil
	}
	for _, file := range files {
		if settings, err := os.ReadFile(file); err == nil && strings.Count(string(settings), heading) == 1 {
			return os.WriteFile(file, []byte(strings.Replace(string(settings), heading, heading+line, 1)), 0o600)
		}
	}
	return errors.New("its entry is not where it was expected")
}
