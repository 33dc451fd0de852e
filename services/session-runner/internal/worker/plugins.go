package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/toolhost"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

// addPlugins gives a launch its project's plugins. One that fails is reported, and the session goes on without it.
func (j *job) addPlugins(ctx context.Context, l *agent.Launch, places *policy.Places, cleanUp *closers) error {
	if len(j.Plugins) == 0 {
		return nil
	}
	host, err := toolhost.Open(ctx)
	if err != nil {
		return err
	}
	cleanUp.add(host.Close)
	var skills strings.Builder
	var starting sync.WaitGroup
	var servers []*houlev1.McpServer
	for _, plugin := range j.Plugins {
		folder, err := j.unpack(ctx, plugin)
		if err != nil {
			j.recorder.Add(houlev1.EntryKind_ENTRY_KIND_NOTICE, fmt.Sprintf("The plugin %s is missing from this session: %v", plugin.Id, err))
			continue
		}
		for _, skill := range plugin.Skills {
			fmt.Fprintf(&skills, "\n- %s: %s (%s)", skill.Name, skill.Description, filepath.Join(folder, skill.Path))
		}
		places.Needed = slices.Concat(places.Needed, []string{filepath.Join(folder, "skills")})
		storage := host.Serve(toolhost.Storage{Control: j.control, Lease: j.lease, ProjectID: j.Spec.ProjectId, PluginID: plugin.Id})
		for _, declared := range plugin.Servers {
			server, process := &houlev1.McpServer{Name: declared.Name}, j.pluginProcess(folder, declared.Command, storage, places.Work)
			report := func(err error) {
				j.recorder.Add(houlev1.EntryKind_ENTRY_KIND_NOTICE, fmt.Sprintf("The server %s of the plugin %s failed, so its tools are missing: %v", declared.Id, plugin.Id, err))
			}
			servers = append(servers, server)
			starting.Go(func() { server.Url = host.Start(server.Name, process, report) })
		}
	}
	starting.Wait()
	l.Servers = append(l.Servers, slices.DeleteFunc(servers, func(server *houlev1.McpServer) bool { return server.Url == "" })...)
	if skills.Len() > 0 {
		l.Instructions = strings.TrimSpace(l.Instructions + "\n\nPlugins add these skills. Read a skill's file when its description fits your work:" + skills.String())
	}
	return nil
}

// pluginProcess runs a server confined, even for an agent that is not: it may read the work, and write none of it.
func (j *job) pluginProcess(folder, command, storage string, work []string) toolhost.Process {
	return func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
		permissions := proto.CloneOf(j.Permissions)
		permissions.Write = policy.Deny
		cell, err := j.confine(permissions, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, policy.Places{Work: []string{folder}, State: []string{j.scratch}, Needed: work})
		if err != nil {
			return err
		}
		defer cell.close()
		var stderr transcript.Tail
		env := cell.env.With(j.direct()).With(environ.Variables{"HOULE_STORAGE": storage, "HOULE_WORKSPACE": work[0]})
		exit, err := cell.run(ctx, supervisor.Command{Args: supervisor.Shell(command), Env: env.List(), Stdin: stdin, Stdout: stdout, Stderr: &stderr})
		if err != nil {
			return err
		}
		return errors.New(strings.TrimSpace(fmt.Sprintf("it %s\n%s", exit, stderr.String())))
	}
}

// unpack returns the folder that holds this version of a plugin, which it fetches once for all sessions.
func (j *job) unpack(ctx context.Context, plugin *houlev1.Plugin) (string, error) {
	folder := filepath.Join(j.root, "plugins", plugin.Digest)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	fetched, err := j.control.GetPluginFiles(ctx, &houlev1.GetPluginFilesRequest{Lease: j.lease, PluginId: plugin.Id, Digest: plugin.Digest})
	if err != nil {
		return "", err
	}
	draft := folder + "." + j.JobId
	defer os.RemoveAll(draft)
	for _, file := range fetched.Files {
		path, mode := filepath.Join(draft, file.Path), os.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, file.Content, mode)); err != nil {
			return "", err
		}
	}
	if err := os.Rename(draft, folder); err != nil && !errors.Is(err, os.ErrExist) { // another session came first
		return "", err
	}
	return folder, nil
}
