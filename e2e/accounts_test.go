package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestARunPaysWithItsStartersAccountAndMeetsOnlyItsLimit(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	model := u.hire("mate", builtIn, func(r *scripted.Request) reply {
		if strings.HasSuffix(r.Key, "key-of-spent") {
			return reply{Status: 429, Text: "You have hit your usage limit", ResetsAt: time.Now().Add(time.Hour)}
		}
		return writesItsFile(r)
	})
	members := map[string]*user{}
	for _, name := range []string{"spent", "paying", "keyless"} {
		if members[name] = u.with("HOULE_TOKEN=" + u.enrol(name, "member")); name != "keyless" {
			members[name].typing(0, "key-of-"+name, "account", "set", "mate")
		}
	}
	equal(t, "accounts that another sees", len(ask[houlev1.ListAccountsResponse](members["keyless"], "account", "list").Accounts), 0)
	lacks(t, members["paying"].houle("account", "list", "--json")+u.houle("audit", "--all")+u.sql("SELECT string_agg(encode(secret, 'escape'), '') FROM session_runner.accounts"), "key-of")
	mentions(t, members["paying"].typing(2, "made-up", "account", "set", "mate", "--token"), "takes only a key")

	members["spent"].houle("run", u.file("spent.yaml", "title: Spent\n"+oneTask), "--agent", "mate", "--detach")
	testbed.Eventually(t, "the run waits for its limit", func() bool { return strings.Contains(u.houle("runs", "show"), "Waiting until") })
	spent := ask[houlev1.Run](u, "runs", "show").Id
	for name, key := range map[string]string{"paying": "key-of-paying", "keyless": madeUpKey} {
		before := len(model.Requests())
		members[name].houle("run", u.file(name+".yaml", "title: "+name+"\n"+oneTask), "--agent", "mate")
		for _, request := range model.Requests()[before:] {
			equal(t, "the key of "+name, strings.TrimPrefix(request.Key, "Bearer "), key)
		}
	}

	u.houle("runs", "cancel", spent)

	// The program stands in for an agent that renews its login, and then fails.
	u.houle("profile", "set", "renewing", "--adapter", "codex", "--command", u.file("renewing", `#!/bin/sh
		login=$CODEX_HOME/auth.json; tr -dc x < $login > seen.txt; renewed=$(sed s/x/xx/ $login); echo "$renewed" > $login; exit 1`))
	members["paying"].houle("account", "set", "renewing", "--login", u.file("auth.json", `{"refresh_token": "made-up-x"}`))
	for _, seen := range []string{"+x\n", "+xx\n"} {
		members["paying"].exits(1, "run", u.file("renewing.yaml", "title: Renewing\n"+oneTask), "--agent", "renewing", "--retries", "0", "--fresh")
		mentions(t, u.houle("diff", "a"), seen)
		u.houle("down") // so that only the database has it
		u.houle("up")
	}
}

func TestSessionsGoToAWorkerThatHasTheirAgentAndAreReachedThere(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"greeting.txt": "from-the-remote"}).with("HOULE_MAX_SESSIONS=0", "HOULE_MAX_CHECKS=0")
	d := u.deploy()
	// This claude only says where it ran.
	equipped := t.TempDir()
	testbed.Must(t, os.WriteFile(filepath.Join(equipped, "claude"), []byte("#!/bin/sh\necho on-the-equipped-worker >&2; exit 1"), 0o755))
	for name, path := range map[string]string{"bare": toolPath, "equipped": equipped + ":" + toolPath} {
		d.add(name, []string{"HOULE_ENV_FILE=" + d.secret("worker", "houle.env"), "HOULE_MAX_SESSIONS=1", "HOULE_MAX_CHECKS=1", "PATH=" + path}, "worker")
	}
	testbed.Eventually(t, "both workers are there", func() bool { return len(ask[houlev1.ListWorkersResponse](u, "worker", "list").Workers) == 2 })
	u.typing(0, forgePassword, "project", "set", u.forge(), "--password-stdin")
	member := u.with("HOULE_TOKEN=" + u.enrol("first", "member"))
	member.typing(0, madeUpKey, "account", "set", "claude")

	// With no agent named, it is the one that a worker has.
	member.exits(1, "run", u.file("plan.yaml", "title: T\ntasks: [{key: a, title: A}, {key: b, title: B}, {key: c, title: C}]"), "--retries", "0")
	for _, task := range ask[houlev1.Run](member, "runs", "show").Tasks {
		mentions(t, task.Reason, "on-the-equipped-worker")
	}

	u.typing(0, madeUpKey, "secret", "set", "key")
	u.houle("permissions", "--shell", "allow")
	u.hire("mate", builtIn, func(r *scripted.Request) reply {
		return r.After("Greet me", reply{Shell: "cat greeting.txt; touch mine"}, reply{Text: "Greeted."})
	})
	mentions(t, member.chat(0, "mate", "Greet me"), "from-the-remote", "Permission denied", "Greeted.")

	u.houle("profile", "set", "shell", "--adapter", "command", "--command", "sh")
	c := member.talkTo("shell")
	_, err := c.team.OpenConversation(c.ctx, &houlev1.OpenConversationRequest{ProjectId: c.at.ProjectId, Agent: "shell", Kind: houlev1.ConversationKind_CONVERSATION_KIND_TERMINAL})
	testbed.Must(t, err)
	screen, err := c.WatchTerminal(c.ctx, &houlev1.WatchTerminalRequest{ProjectId: c.at.ProjectId, Agent: "shell"})
	testbed.Must(t, err)
	_, err = c.WriteTerminal(c.ctx, &houlev1.WriteTerminalRequest{ProjectId: c.at.ProjectId, Agent: "shell", Data: []byte("cat greeting.txt\n")})
	for shown := ""; err == nil && !strings.Contains(shown, "from-the-remote"); {
		var output *houlev1.TerminalOutput
		output, err = screen.Recv()
		shown += string(output.GetData())
	}
	testbed.Must(t, err)
	for _, agent := range []string{"shell", "mate"} {
		stopped, err := c.StopConversation(c.ctx, &houlev1.ConversationRequest{ProjectId: c.at.ProjectId, Agent: agent})
		equal(t, agent, fmt.Sprint(stopped.GetState(), err), "CONVERSATION_STATE_STOPPED <nil>")
	}
}
