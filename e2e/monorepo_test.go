package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// withLFS has the repository keep *.bin files in LFS, with the real git-lfs.
func (u *user) withLFS() {
	u.repo.Git("config", "filter.lfs.process", "git-lfs filter-process")
	u.repo.Git("config", "filter.lfs.required", "true")
	u.repo.Write(testbed.Files{".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
}

// newMonorepo has a Go area that needs a submodule, and a Node area that needs an LFS file.
func newMonorepo(t *testing.T) *user {
	u := newUser(t, nil)
	u.withLFS()
	u.repo.Git("submodule", "add", "--quiet", testbed.NewRepo(t, testbed.Files{"greeting.txt": "hello"}).Dir, "api/shared")
	u.repo.Commit("Add the areas", testbed.Files{
		"api/go.mod": "module api\n\ngo 1.22\n", "api/api.go": "package api\n\nconst Version = 1\n",
		// A real `go test` would compile the standard library for each new project.
		"houle.yaml":       "areas:\n- {dir: api, build: gofmt -e api.go, test: grep -q hello shared/greeting.txt}\n- dir: web\n",
		"web/package.json": `{"scripts": {"test": "node test.js"}}`, "web/logo.bin": "pixels",
		"web/test.js": `require("assert").equal(require("fs").readFileSync("logo.bin", "utf8"), "pixels")`,
	})
	return u
}

// commandsRun describes evidence: "api test, web test".
func commandsRun(all []*houlev1.Evidence) (commands string) {
	for _, evidence := range all {
		commands += fmt.Sprintf("%s %s, ", evidence.Result.Check.Dir, houlev1.Word(evidence.Result.Check.Kind))
	}
	return commands
}

// verified fails the test unless a run has completed with its branch at a commit that passed the final checks.
func (u *user) verified(run *houlev1.Run) {
	u.t.Helper()
	last := run.Verifications[len(run.Verifications)-1]
	equal(u.t, "the last verification", fmt.Sprint(run.State, last.Stage, last.Passed, last.Commit),
		fmt.Sprint(houlev1.RunState_RUN_STATE_COMPLETED, houlev1.Stage_STAGE_FINAL, true, u.repo.Git("rev-parse", run.Branch)))
}

func TestANightOnAMonorepoAndItsMorning(t *testing.T) {
	t.Parallel()
	u := newMonorepo(t)
	run := u.run(1, `tasks:
- {key: bump, title: Bump the version, files: [api/], steps: [{do: Bump, check: grep -q 2 api/api.go}]}
- {key: icon, title: Add an icon, files: [api/icon.bin], steps: [{do: Draw, check: grep -q drawn api/icon.bin}]}
- {key: extra, title: Add an extra, files: [api/extra.txt], needs: [icon]}
- {key: hard, title: Do the hard part, files: [api/hard.txt], steps: [{do: Solve, check: grep -q solved api/hard.txt}]}`, `
		grep -q hello api/shared/greeting.txt; grep -q pixels web/logo.bin; test -z "$(git status --porcelain)"
		case $HOULE_TASK in
		bump) sed -i s/1/2/ api/api.go;;
		icon) echo drawn > api/icon.bin;;
		extra) grep -q drawn api/icon.bin; touch api/extra.txt;;
		hard) echo tried > api/hard.txt;;
		sync@*) grep -q '<<<<<<<' api/api.go; printf 'package api\n\nconst Version = 25\n' > api/api.go;;
		esac`, "--retries", "0")
	equal(t, "the night", statuses(run), "bump done, icon done, extra done, hard failed")
	mentions(t, u.onBranch(run.Branch, "api/icon.bin"), "oid sha256:")
	mentions(t, u.houle("review"), "failed    hard:", "unproven  extra: it has no check of its own", "api/icon.bin", "git merge houle/test")

	folder := ask[houlev1.RecoveredWork](u, "takeover", "hard", "--dir", filepath.Join(u.home, "mine")).Folder
	for name, want := range map[string]string{"api/hard.txt": "tried\n", "api/icon.bin": "drawn\n"} {
		content, _ := os.ReadFile(filepath.Join(folder, name))
		equal(t, name, string(content), want)
	}
	mentions(t, u.exits(1, "-C", folder, "takeover", "hard", "--submit").stdout, "grep -q solved", "has taken it over")
	u.file("mine/api/hard.txt", "solved")
	run = ask[houlev1.Run](u, "-C", folder, "takeover", "hard", "--submit")
	u.verified(run)
	equal(t, "hard", u.endings("hard"), "failed, failed, landed")

	verifications := ask[houlev1.ListVerificationsResponse](u, "evidence").Verifications
	for _, verification := range verifications[:len(verifications)-1] {
		lacks(t, commandsRun(verification.Evidence), "web")
	}
	for _, report := range reports(t, u.dial(), run) {
		lacks(t, commandsRun(report.Attempts[len(report.Attempts)-1].Evidence), "web")
		mentions(t, commandsRun(report.Attempts[len(report.Attempts)-1].Evidence), "api test")
	}
	mentions(t, commandsRun(verifications[len(verifications)-1].Evidence), "api test", "web test")

	moved := u.repo.Commit("Move on", testbed.Files{"api/api.go": "package api\n\nconst Version = 5\n", "deploy/.env": "the user's own choice"})
	mentions(t, u.houle("review"), "main has moved by 1 commit, and conflicts in api/api.go")
	run = ask[houlev1.Run](u, "runs", "sync", run.Id)
	u.verified(run)
	equal(t, "the sync", u.endings("sync@1"), "sent back, landed")
	equal(t, "its second parent", u.repo.Git("rev-parse", run.Branch+"^2"), moved)
	mentions(t, u.onBranch(run.Branch, "api/api.go"), "25")
	mentions(t, u.houle("runs", "sync"), "up to date")

	run = ask[houlev1.Run](u, "runs", "drop", run.Id, "icon")
	u.verified(run)
	equal(t, "the drop", statuses(run), "bump done, icon skipped, extra skipped, hard done, sync@1 done, drop@2 done")
	equal(t, "what is left", u.repo.Git("diff", "--name-only", "main", run.Branch), "api/api.go\napi/hard.txt")
	mentions(t, u.houle("plan", "show", run.PlanId), "skipped")

	u.repo.Git("merge", "--quiet", "--ff-only", run.Branch)
	mentions(t, u.houle("review"), "main already holds houle/test")
	u.repo.Git("fsck", "--strict")
}

func TestAnAreaThatATaskChangesUnannouncedIsTriedOnTheTipFirst(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"a/x": "", "b/x": "", "c/x": "", ".gitignore": "made",
		"houle.yaml": "areas: [{dir: a, test: 'true'}, {dir: b, setup: touch made, test: test -e made -a ! -e bad}, {dir: c, test: 'false'}]"})
	run := u.run(1, "tasks: [{key: breaks, title: B, files: [a/1]}, {key: strays, title: S, files: [a/2]}]",
		"[ $HOULE_TASK = breaks ] && touch b/bad || touch c/new", "--retries", "0")
	equal(t, "tasks", statuses(run), "breaks failed, strays done")
	u.houle("runs", "skip", "breaks")
	mentions(t, u.finish(1).Reason, "The final tree fails", "`false` in c")
}

func TestInitWritesWhatARunWouldDetect(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"api/go.mod": "", "api/a.go": "", "web/package.json": `{"scripts": {"test": "x"}}`})
	u.houle("init")
	written, _ := os.ReadFile(filepath.Join(u.repo.Dir, "houle.yaml"))
	mentions(t, string(written), "- dir: api\n    build: go build ./...", "- dir: web\n    test: npm test")
	mentions(t, u.exits(2, "init").stderr, "already has a houle.yaml")
	u.repo.Commit("Edit it", testbed.Files{"houle.yaml": strings.Replace(string(written), "npm test", "npm run check", 1)})
	mentions(t, u.houle(u.runArgs("tasks: [{key: a, title: A, files: [api/]}]", "", "--dry-run")...), "npm run check (in web)  only at the end")
}
