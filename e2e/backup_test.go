package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestABackupOfAWorkstationGoesOnAsAServer(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"a.go": "package a\nfunc Kept() {}\n"}).with("GOFLAGS=-sealed")
	done := u.run(0, "title: Done\ntasks: [{key: a, title: A}]", "echo 'tab\there \\ été'; "+writeOwnFile)
	u.houle("note", "add", "Mind the gap", "--kind", "gotcha")
	u.houle("schedule", "add", "--name", "nightly", "--daily", "03:00", "--command", "true")
	token := u.enrol("first", "member")
	u.start("title: Live\ntasks: [{key: b, title: B}]", `echo started; await go; echo "$GOFLAGS" > b.txt`)
	u.awaitOutput("b", "started")
	everything := func(u *user) (all string) {
		for _, args := range []string{"plan show 1", "runs show " + done.Id, "logs " + done.Id + " a", "diff " + done.Id + " a", "schedule list", "member list", "code search Kept"} {
			all += u.houle(append(strings.Fields(args), "--json")...)
		}
		return all + ask[houlev1.RecallResponse](u, "recall", "gap").Hits[0].Id
	}
	before, file := everything(u), filepath.Join(u.home, "houle.zip")
	u.houle("backup", file)
	mentions(t, u.exits(2, "restore", file).stderr, "already running")
	u.houle("down")
	mentions(t, u.exits(2, "restore", file).stderr, "already has projects", "--replace")
	whole, err := os.ReadFile(file)
	testbed.Must(t, err)
	mentions(t, u.exits(2, "restore", "--replace", u.file("short.zip", string(whole[:len(whole)/2]))).stderr, "not a whole backup")
	whole[strings.Index(string(whole), "rows/planner/plans")+30]++
	mentions(t, u.exits(2, "restore", "--replace", u.file("damaged.zip", string(whole))).stderr, "is damaged")
	u.houle("backup", filepath.Join(u.home, "stopped.zip"))
	testbed.Must(t, os.RemoveAll(filepath.Join(u.state, "private", "executor")))

	server := newUser(t, nil).in(u.repo)
	server.houle("restore", file)
	d := server.deploy()
	restore := server.with(d.env...).exits(2, "restore", "--replace", file)
	mentions(t, restore.stderr, "services are using this database")
	member := server.with("HOULE_TOKEN=" + token)
	equal(t, "everything, to a member with their old token", everything(member), before)
	u.signal("go")
	live := member.finish(0)
	equal(t, "what the live run made with its sealed environment", u.onBranch(live.Branch, "b.txt"), "-sealed")

	url := u.forge()
	server.typing(0, forgePassword, "project", "set", url, "--password-stdin")
	next := member.run(0, "title: Next\ntasks: [{key: c, title: C}]", writeOwnFile)
	mentions(t, u.repo.Git("ls-remote", "origin"), next.Tip)
}
