package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const forgePassword = "made-up-forge-password"

// forge serves a bare copy of the user's repository with git's own HTTP server, to those who have the password. The
// copy becomes the repository's origin.
func (u *user) forge() (url string) {
	dir := u.t.TempDir()
	u.repo.Git("clone", "--quiet", "--bare", "--no-hardlinks", ".", filepath.Join(dir, "app.git"))
	program, err := exec.LookPath("git")
	testbed.Must(u.t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bot"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != forgePassword {
			http.Error(w, "Who are you?", http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	u.t.Cleanup(server.Close)
	u.repo.Git("remote", "add", "origin", filepath.Join(dir, "app.git"))
	u.repo.Git("remote", "add", "forge", server.URL+"/app")
	return server.URL + "/app.git"
}

func TestAProjectByURLPushesItsResultsAndKeepsItsCredential(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "copy: [credential]", "a.go": "package a\nfunc Early() {}\n"})
	url := u.forge()
	u.env = append(u.env, "HOULE_URL="+ask[houlev1.ServerStatus](u, "up").Url, "HOULE_TOKEN="+ask[houlev1.Token](u, "token").Token)
	mentions(t, u.exits(2, "project", "add", strings.Replace(url, "//", "//bot:"+forgePassword+"@", 1)).stderr, "leave the login out")
	mentions(t, u.typing(2, "wrong", "project", "add", url, "--password-stdin"), url+" cannot be read", "403")
	equal(t, "projects after a refusal", len(ask[houlev1.ListProjectsResponse](u, "project", "list").Projects), 0)
	u.typing(0, forgePassword+"\n", "project", "add", url, "--password-stdin")
	u.typing(2, "wrong", "project", "set", "--password-stdin")

	u.repo.Commit("Later", testbed.Files{"b.go": "package a\nfunc Later() {}\n"})
	u.repo.Git("push", "--quiet", "origin", "main")
	u.repo.Commit("Not pushed", testbed.Files{"local.txt": ""})
	member := u.with("HOULE_TOKEN=" + u.enrol("first", "member"))
	member.start("tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]",
		`[ $HOULE_TASK = a ] || await go; { ls; env; git config --list; cat `+u.state+`/private/executor/hubs/*/credential || true; } > $HOULE_TASK.txt 2>&1`)
	run := u.awaitStatuses("a done, b running")
	testbed.Eventually(t, "the first task is pushed", func() bool { return strings.HasPrefix(u.repo.Git("ls-remote", "origin", run.Branch), run.Tip) })
	u.repo.Git("fetch", "--quiet", "origin")
	theirs := u.repo.Git("commit-tree", "-m", "Theirs", "-p", "origin/"+run.Branch, "origin/"+run.Branch+"^{tree}")
	u.repo.Git("push", "--quiet", "origin", theirs+":refs/heads/"+run.Branch)
	u.signal("go")

	ended := member.finish(0)
	u.repo.Git("fetch", "--quiet", "origin")
	equal(t, "the branch that someone pushed to", u.repo.Git("rev-parse", "origin/"+run.Branch), theirs)
	equal(t, "the result, under another name", u.repo.Git("rev-parse", "origin/"+ended.Branch), ended.Tip)
	equal(t, "local branches", u.repo.Git("branch", "--list", "houle/*"), "")
	seen := u.onBranch("origin/"+ended.Branch, "b.txt")
	mentions(t, seen, "a.txt\n", "b.go\n", "Permission denied")
	for _, hidden := range []string{"local.txt", "\ncredential\n", "Basic ", forgePassword} {
		lacks(t, seen, hidden)
	}
	lacks(t, u.houle("audit", "--all"), forgePassword)
	mentions(t, member.in(testbed.NewRepo(t, nil)).houle("--project", "app", "code", "search", "Later"), "b.go")
	mentions(t, member.houle("review"), "b.txt")
	recovered := ask[houlev1.RecoveredWork](member, "recover", "a")
	mentions(t, u.repo.Git("ls-remote", "origin"), fmt.Sprint(recovered.Commit, "\trefs/heads/", recovered.Branch))
}

func TestAMemberFinishesATaskOfAProjectByURLInTheirClone(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	url := u.forge()
	u.repo.Git("config", "url."+u.repo.Git("remote", "get-url", "origin")+".insteadOf", strings.TrimSuffix(url, ".git")) // in place of their own password
	u.env = append(u.env, "HOULE_URL="+ask[houlev1.ServerStatus](u, "up").Url, "HOULE_TOKEN="+ask[houlev1.Token](u, "token").Token)
	u.typing(0, forgePassword, "project", "add", url, "--password-stdin")
	member := u.with("HOULE_TOKEN=" + u.enrol("first", "member"))
	run := member.run(1, "tasks: [{key: hard, title: H, steps: [{check: test -e solved}]}, {key: leak, title: L}]",
		writeOwnFile+"; [ $HOULE_TASK = hard ] || { echo A=1 > .env; git add -A; git commit -qm Oops; rm .env; false; }", "--retries", "0")

	mentions(t, member.exits(2, "recover", "leak").stderr, "not pushed", ".env: sensitive file")
	mentions(t, member.exits(2, "takeover", "leak", "--dir", u.home+"/leak").stderr, "not pushed")
	member.houle("runs", "skip", "leak")
	member.houle("takeover", "hard", "--dir", u.home+"/mine")
	u.file("mine/solved", "")
	mentions(t, member.houle("-C", u.home+"/mine", "takeover", "hard", "--submit"), "git fetch origin && git merge origin/"+run.Branch)
	u.repo.Git("fetch", "--quiet", "--prune", "origin")
	equal(t, "the remote's branches", u.repo.Git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin/houle*", "refs/remotes/origin/houle*/*"), "houle-takeover/hard\n"+run.Branch)
	equal(t, "files", u.repo.Git("ls-tree", "--name-only", "origin/"+run.Branch), "hard.txt\nsolved")

	u.repo.Commit("Later", testbed.Files{"later": ""})
	u.repo.Git("push", "--quiet", "origin", "main")
	mentions(t, member.houle("review"), "main has moved by 1 commit")
	mentions(t, member.exits(2, "pr").stderr, "gh pr create --head")
}
