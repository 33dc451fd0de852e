package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// chosenProject is the --project flag, which every command takes.
var chosenProject string

func projectCommand() *cobra.Command {
	return group("project", "Register and list repositories", projectAddCommand(), projectSetCommand(),
		&cobra.Command{Use: "sync", Short: "Take in the repository's new commits, as starting a run does", Args: cobra.NoArgs,
			RunE: inProject(func(ctx context.Context, c *client, _ []string) error {
				return showProject(c.executor.SyncProject(ctx, &houlev1.SyncProjectRequest{ProjectId: c.project.Id}))
			})},
		&cobra.Command{Use: "list", Short: "List the registered repositories", Args: cobra.NoArgs, RunE: withServer(listProjects)},
	)
}

func projectAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add [URL|FOLDER]", Short: "Register a git URL, or a repository on the server's disk: the current one unless named", Args: cobra.MaximumNArgs(1),
		Example: "  houle project add https://git.example.com/team/app.git --password-stdin < token.txt\n" +
			"  houle project add git@git.example.com:team/app.git --ssh-key deploy_key",
	}
	readCredential := credentialFlags(command)
	command.RunE = withServer(func(ctx context.Context, c *client, args []string) (err error) {
		request := &houlev1.RegisterProjectRequest{}
		if len(args) == 0 {
			request.Path, err = repositoryTop()
		} else {
			request.Path, err = location(args[0])
		}
		if err != nil {
			return err
		}
		if request.Credential, err = readCredential(); err != nil {
			return err
		}
		return showProject(c.executor.RegisterProject(ctx, request))
	})
	return command
}

func projectSetCommand() *cobra.Command {
	command := &cobra.Command{Use: "set [URL|FOLDER]", Short: "Change the project's git credential, or where its repository is", Args: cobra.MaximumNArgs(1)}
	readCredential := credentialFlags(command)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) (err error) {
		request := &houlev1.SetProjectSourceRequest{ProjectId: c.project.Id}
		if request.Credential, err = readCredential(); err == nil && len(args) > 0 {
			request.Path, err = location(args[0])
		}
		if err != nil {
			return err
		}
		return showProject(c.executor.SetProjectSource(ctx, request))
	})
	return command
}

func location(typed string) (string, error) {
	if git.IsURL(typed) {
		return typed, nil
	}
	return filepath.Abs(typed)
}

// credentialFlags returns a function that reads the credential which they give, or nil for none.
func credentialFlags(command *cobra.Command) func() (*houlev1.GitCredential, error) {
	flags := command.Flags()
	username := flags.String("username", "", "the `name` to log in with over HTTP")
	hasPassword := flags.Bool("password-stdin", false, "read a password or an access token from the standard input")
	keyFile := flags.String("ssh-key", "", "a `file` with a private key that has no passphrase")
	none := flags.Bool("no-credential", false, "remove the stored one")
	command.MarkFlagsMutuallyExclusive("password-stdin", "ssh-key", "no-credential")
	return func() (credential *houlev1.GitCredential, err error) {
		switch credential = (&houlev1.GitCredential{Username: *username}); {
		case *hasPassword:
			credential.Password, err = readHidden("Password or token: ")
		case *keyFile != "":
			credential.SshKey, err = readText(*keyFile)
		case *username != "":
			err = rpc.Invalid("--username goes with --password-stdin.")
		case !*none:
			credential = nil
		}
		return credential, err
	}
}

func showProject(project *houlev1.Project, err error) error {
	if err != nil {
		return err
	}
	return show(project, func() { say("%s is project %s.", project.Path, project.Id) })
}

func (c *client) allProjects(ctx context.Context) ([]*houlev1.Project, error) {
	return rpc.AllPages(func(token string) ([]*houlev1.Project, string, error) {
		page, err := c.planner.ListProjects(ctx, &houlev1.ListProjectsRequest{PageToken: token})
		return page.GetProjects(), page.GetNextPageToken(), err
	})
}

func listProjects(ctx context.Context, c *client, _ []string) error {
	all, err := c.allProjects(ctx)
	if err != nil {
		return err
	}
	return show(&houlev1.ListProjectsResponse{Projects: all}, func() {
		var table screen.Table
		for _, project := range all {
			table.Add(screen.Dim.Of("%s", project.Id), screen.Bold.Of("%s", project.Name), screen.Plain.Of("%s", project.Path))
		}
		table.Print()
	})
}

// findProject returns a session's own project, else the chosen one, else the current repository's.
func (c *client) findProject(ctx context.Context) (*houlev1.Project, error) {
	if c.home == "" {
		caller, err := c.gateway.GetCaller(ctx, &houlev1.GetCallerRequest{})
		if err != nil {
			return nil, err
		}
		if caller.ProjectId != "" {
			return c.planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: caller.ProjectId})
		}
	}
	if chosenProject != "" {
		return c.onlyProject(ctx, "named "+chosenProject, func(project *houlev1.Project) bool {
			return project.Id == chosenProject || strings.EqualFold(project.Name, chosenProject)
		})
	}
	top, err := repositoryTop()
	if err != nil {
		return nil, err
	}
	known, err := c.planner.ListProjects(ctx, &houlev1.ListProjectsRequest{Path: top})
	switch {
	case err != nil:
		return nil, err
	case len(known.Projects) > 0:
		return known.Projects[0], nil
	case c.home != "":
		return c.executor.RegisterProject(ctx, &houlev1.RegisterProjectRequest{Path: top})
	}
	remotes := remotesOf(ctx, top)
	return c.onlyProject(ctx, "at "+top+" or at one of its remotes", func(project *houlev1.Project) bool { return remotes[git.Canonical(project.Path)] != "" })
}

// remotesOf returns the names of a clone's remotes, by their canonical URL.
func remotesOf(ctx context.Context, top string) map[string]string {
	settings, _ := git.Repo{Dir: top, Users: true}.Run(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	names := map[string]string{}
	for setting := range strings.Lines(settings) {
		if key, url, _ := strings.Cut(strings.TrimSpace(setting), " "); git.IsURL(url) {
			names[git.Canonical(url)] = strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url")
		}
	}
	return names
}

// remote returns how a clone reaches a project that is registered by its URL, or "" for any other project.
func (c *client) remote(ctx context.Context, top string) string {
	if !git.IsURL(c.project.Path) {
		return ""
	}
	return cmp.Or(remotesOf(ctx, top)[git.Canonical(c.project.Path)], c.project.Path)
}

func (c *client) onlyProject(ctx context.Context, described string, matches func(*houlev1.Project) bool) (*houlev1.Project, error) {
	all, err := c.allProjects(ctx)
	switch all = slices.DeleteFunc(all, func(project *houlev1.Project) bool { return !matches(project) }); {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, rpc.NotFound("You are in no project %s. `houle project list` shows yours, and a server admin registers one with `houle project add`.", described)
	case len(all) > 1:
		return nil, rpc.Invalid("You are in %s %s. Choose one with --project and its id, from `houle project list`.", text.Count(len(all), "project"), described)
	}
	return all[0], nil
}

// top is the folder that the project's files are named from on this machine.
func (c *client) top() string {
	if top, err := repositoryTop(); err == nil {
		return top
	}
	return c.project.Path
}

func gcCommand() *cobra.Command {
	return &cobra.Command{
		Use: "gc", Short: "Remove the project's idle workspaces, having saved what they hold", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, c *client, _ []string) error {
			cleaned, err := c.executor.CollectGarbage(ctx, &houlev1.CollectGarbageRequest{ProjectId: c.project.Id})
			if err != nil {
				return err
			}
			return show(cleaned, func() {
				say("Removed %s, which frees %.1f MB.", text.Count(cleaned.Removed, "workspace"), float64(cleaned.FreedBytes)/1e6)
				for _, folder := range cleaned.SetAside {
					say("Kept %s, whose work could not be saved.", folder)
				}
			})
		}),
	}
}
