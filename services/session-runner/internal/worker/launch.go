package worker

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

// closers undo what was done for a launch, last first.
type closers []func()

func (c *closers) add(undo func()) { *c = append(*c, undo) }

func (c *closers) close() {
	for _, undo := range slices.Backward(*c) {
		undo()
	}
}

// launch is the one function that turns a profile and its permissions into what an adapter gets: for a run, a chat,
// a terminal, a delegation or a schedule, and for a first start as for a resume.
func (j *job) launch(ctx context.Context, brief string, cleanUp *closers) (l *agent.Launch, next *houlev1.Continuation, err error) {
	spec := j.Spec.GetSession()
	l = &agent.Launch{
		Profile: j.Profile, Shell: j.shell, Instructions: spec.Instructions, ToolTimeout: j.ToolTimeout.AsDuration(), Ask: j.askPerson, Connected: j.connected,
		Servers: []*houlev1.McpServer{{Name: agent.ServerName, Url: j.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer " + j.lease.Token}}},
	}
	if l.Program, err = adapters.Find(j.Profile, j.shell); err != nil {
		return nil, nil, err
	}
	if l.Account, err = j.account(cleanUp); err != nil {
		return nil, nil, agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_AUTHENTICATION, "%s", rpc.Message(err))
	}
	places, dir, err := j.site()
	if err != nil {
		return nil, nil, err
	}
	j.guests.open(places, dir)
	if next, err = j.moveIn(l, &places); err != nil {
		return nil, nil, err
	}
	if err := j.payFor(ctx, l, &places, cleanUp); err != nil {
		return nil, nil, err
	}
	if err := j.addPlugins(ctx, l, &places, cleanUp); err != nil {
		return nil, nil, err
	}
	cell, err := j.confine(j.Permissions, j.Profile.Confinement, places)
	if err != nil {
		return nil, nil, err
	}
	cleanUp.add(cell.close)
	if spec.Mode != houlev1.SessionMode_SESSION_MODE_BACKGROUND { // whose one command has been permitted
		err = adapters.Check(j.Profile, cell.policy, spec.Mode == houlev1.SessionMode_SESSION_MODE_TERMINAL)
	}
	briefFile := filepath.Join(j.scratch, "brief.md")
	if err := cmp.Or(err, cell.enter(dir), os.WriteFile(briefFile, []byte(brief), 0o600)); err != nil {
		return nil, nil, err
	}
	cell.env = cell.env.With(j.direct()).With(j.trust()).With(environ.Variables{
		"HOULE_URL": j.URL, "HOULE_TOKEN": j.lease.Token, "HOULE_BRIEF": briefFile, "HOULE_TASK": j.Spec.TaskKey, "HOULE_ATTEMPT": fmt.Sprint(max(spec.Attempt, 1)),
	})
	if spec.Mode == houlev1.SessionMode_SESSION_MODE_TERMINAL {
		cell.env["TERM"] = "xterm-256color" // whichever terminal attaches next
	}
	l.Policy, l.Dir, l.Env, l.Run = cell.policy, cell.dir, cell.env, cell.run
	l.Permit = func(ctx context.Context, request policy.Request) error { return j.permit(ctx, cell.policy, request) }
	return l, next, nil
}

// site returns where a session works, and the folder there that it starts in.
func (j *job) site() (places policy.Places, dir string, err error) {
	switch {
	case j.host != nil:
		return j.host.guests.places, j.host.guests.dir, nil
	case j.workspace != nil:
		return j.places(), j.Spec.GetSession().Dir, nil
	}
	places.State = []string{j.caches(j.Spec.ProjectId)}
	places.Work, err = policy.Checkout(j.Spec.Workspace.Checkout, j.Private)
	return places, "", cmp.Or(err, os.MkdirAll(places.State[0], 0o700))
}

// moveIn gives an agent its private home: that of the conversation which it continues, or else an empty one.
func (j *job) moveIn(l *agent.Launch, places *policy.Places) (*houlev1.Continuation, error) {
	if j.Profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND {
		return nil, nil
	}
	next := &houlev1.Continuation{Adapter: j.Profile.Adapter, Home: j.JobId, Dir: places.Work[0]}
	if spec := j.Spec.GetSession(); spec.IsConversation() {
		next.Home = chatPrefix + spec.Agent.GetName()
	}
	continues := j.Continues.GetAdapter() == next.Adapter
	if continues {
		next.Home, next.Session, l.Resume = j.Continues.Home, j.Continues.Session, j.Continues.Session
	}
	l.Home = agent.Home(filepath.Join(j.homes(j.Spec.ProjectId), next.Home))
	if !continues {
		if err := workspace.RemoveAll(string(l.Home)); err != nil {
			return nil, err
		}
	}
	places.State = slices.Concat(places.State, []string{string(l.Home)})
	j.recorder.Update(func(progress *houlev1.Progress) { progress.Continuation = next })
	return next, cmp.Or(os.MkdirAll(string(l.Home), 0o700), os.Chtimes(string(l.Home), time.Time{}, time.Now())) // by which a sweep sees it in use
}

// payFor shares the user's login, or starts the local model.
func (j *job) payFor(ctx context.Context, l *agent.Launch, places *policy.Places, cleanUp *closers) (err error) {
	undo := func() {}
	if endpoint := adapters.Of(l.Profile.Adapter).TokenEndpoint; l.Account.Login != "" && endpoint != nil {
		if l.Account.Refresh, undo, err = j.logins.Relay(endpoint(j.shell)); err != nil {
			return err
		}
		cleanUp.add(undo)
	}
	if l.Account.Login != "" {
		l.Account.Login, undo, err = j.logins.Share(l.Account.Login, j.recorder.Hide)
		places.State = slices.Concat(places.State, []string{filepath.Dir(l.Account.Login)})
	} else if file := l.Profile.ModelFile; file != "" {
		l.Profile.Model = cmp.Or(l.Profile.Model, strings.TrimSuffix(filepath.Base(file), ".gguf"))
		l.Profile.Endpoint, l.Account.Key, undo, err = j.useLocalModel(ctx, file)
	}
	if j.recorder.Hide(l.Account.Key); err == nil {
		cleanUp.add(undo)
	}
	return err
}

// useLocalModel confines the server apart from this job, which it may outlast.
func (j *job) useLocalModel(ctx context.Context, file string) (endpoint, key string, release func(), err error) {
	folder := filepath.Join(j.root, "model")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", "", nil, err
	}
	graphics, _ := filepath.Glob("/dev/nvidia*")
	places := policy.Places{Work: []string{folder}, State: append([]string{folder, "/dev/dri", "/dev/kfd"}, graphics...), Needed: []string{file}}
	cell, err := j.confine(&houlev1.Permissions{Unconfined: j.ProjectPermissions.GetUnconfined()}, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, places)
	if err != nil {
		return "", "", nil, err
	}
	defer cell.close()
	return j.models.Use(ctx, j.Spec.ProjectId, file, cell.env.With(environ.Variables{"TMPDIR": folder}), cell.run)
}

// direct keeps calls to Houle and to a local model away from the user's proxy.
func (j *job) direct() environ.Variables {
	gateway, err := url.Parse(j.URL)
	if err != nil || len(j.shell.Pick("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")) == 0 {
		return nil
	}
	hosts := strings.TrimPrefix(cmp.Or(j.shell["NO_PROXY"], j.shell["no_proxy"])+",127.0.0.1,"+gateway.Hostname(), ",")
	return environ.Variables{"NO_PROXY": hosts, "no_proxy": hosts}
}
