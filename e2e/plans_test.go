package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestPlanIsBuiltAndEditedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.houle("plan", "create", "Orders", "--constraint", "No new dependency, ever")
	u.houle("task", "add", "1", "Encode", "--key", "3.1", "--step", "Quote", "--check", "test -f a", "--step", "Mention it")
	u.houle("task", "add", "1", "Serve", "--needs", "3.1", "--file", "api/{a,b}.go")
	u.houle("step", "edit", "1", "3.1", "2", "--position", "1", "--optional")
	u.houle("task", "edit", "1", "2", "--position", "1", "--read-only")
	mentions(t, u.exits(2, "task", "edit", "1", "3.1", "--add-need", "2").stderr, "2 → 3.1 → 2")
	const want = `title: Orders
priority: normal
constraints:
  - No new dependency, ever
tasks:
  - key: "2"
    title: Serve
    needs: ["3.1"]
    files: ['api/{a,b}.go']
    readOnly: true
  - key: "3.1"
    title: Encode
    steps:
      - do: Mention it
        optional: true
      - do: Quote
        check: test -f a
`
	equal(t, "export", u.houle("plan", "export", "1"), want)
	mentions(t, u.houle("plan", "show", "1"), "Serve (read-only) (needs 3.1)")
	equal(t, "ready", u.houle("plan", "ready", "#1"), "3.1  Encode\n")
	mentions(t, u.rest("/plans/1/tasks/3.1"), `"Encode"`)
	mentions(t, u.rest("/plans/1/tasks:ready"), `"Encode"`)

	u.env = append(u.env, "EDITOR=sed -i s/needs:/need:/", "TMPDIR="+u.home)
	mentions(t, u.exits(2, "plan", "edit", "1").stderr, `.yaml:8: There is no field "need"`, "Your text is in")
	equal(t, "export", u.houle("plan", "export", "1"), want)
}

// rest returns the body of a GET beneath the user's project.
func (u *user) rest(path string) string {
	u.t.Helper()
	project := ask[houlev1.ListProjectsResponse](u, "project", "list").Projects[0]
	request, err := http.NewRequest(http.MethodGet, ask[houlev1.ServerStatus](u, "up").Url+"/v1/projects/"+project.Id+path, nil)
	testbed.Must(u.t, err)
	request.Header.Set("Authorization", "Bearer "+ask[houlev1.Token](u, "token").Token)
	response, err := http.DefaultClient.Do(request)
	testbed.Must(u.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testbed.Must(u.t, err)
	return string(body)
}

func TestFileIsTheSamePlanHoweverItIsReached(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"specs/plan.yaml": greetingPlan})
	first := ask[houlev1.Plan](u, "plan", "import", "specs/plan.yaml")
	equal(t, "from its folder", ask[houlev1.Plan](u, "-C", "specs", "plan", "import", "./plan.yaml").Id, first.Id)
	equal(t, "by its whole path", ask[houlev1.Plan](u, "plan", "import", filepath.Join(u.repo.Dir, "specs/plan.yaml")).Id, first.Id)
	mentions(t, u.exits(2, "plan", "import", "specs").stderr, "Cannot read specs: is a directory.")
}

func TestTaskDoneByHandIsProvenOnTheUsersCommit(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: test ! -f broken"})
	u.houle("plan", "import", u.file("plan.yaml", `title: Greet
tasks:
  - {key: hello, title: Say hello, files: hello.txt, steps: [{do: Write it, check: grep hello hello.txt}, Tell someone]}
  - {key: bye, title: Say bye, needs: hello}`))
	equal(t, "claimed", ask[houlev1.Task](u, "task", "claim", "1").Key, "hello")
	mentions(t, u.exits(2, "run", "1", "--agent-cmd", "true").stderr, "houle task release")
	mentions(t, u.exits(2, "task", "done", "1", "bye").stderr, "waits for hello")
	mentions(t, u.exits(1, "task", "done", "1", "hello").stderr, "`grep hello hello.txt` exited with 2")
	u.repo.Write(testbed.Files{"hello.txt": "hello"})
	mentions(t, u.exits(2, "task", "done", "1", "hello").stderr, "Commit them first")
	u.repo.Commit("Greet", testbed.Files{"broken": ""})
	mentions(t, u.exits(1, "task", "done", "1", "hello").stderr, "The test command")
	u.repo.Git("rm", "--quiet", "broken")
	commit := u.repo.Commit("Mend", nil)

	task := ask[houlev1.FinishTaskResponse](u, "task", "done", "1", "hello").Task
	equal(t, "task", fmt.Sprint(task.Status, task.Steps[0].Progress.Basis, task.Steps[1].Progress.Basis, task.Commit),
		"TASK_STATUS_DONE STEP_BASIS_PROVEN STEP_BASIS_REPORTED"+commit)
	equal(t, "then run", fmt.Sprint(u.landed(ask[houlev1.Run](u, "run", "1", "--agent-cmd", writeOwnFile))), "[bye]")
}

func TestScheduleIsTheSameOnTheCommandLineAndREST(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.env = append(u.env, "TZ=Europe/Paris")
	added := u.exits(0, "schedule", "add", "--name", "audit", "--daily", "02:30", "--command", "echo fine", "--timeout", "5m", "--json")
	mentions(t, added.stderr, "Nothing fires while Houle is down")
	var printed, served map[string]any
	testbed.Must(t, json.Unmarshal([]byte(added.stdout), &printed))
	testbed.Must(t, json.Unmarshal([]byte(u.rest("/schedules/audit")), &served))
	if next, _ := printed["nextRunAtMs"].(float64); next < 1e12 || fmt.Sprint(printed) != fmt.Sprint(served) {
		t.Errorf("the CLI printed %v, and REST %v", printed, served)
	}
	equal(t, "preview", strings.Count(u.houle("schedule", "preview", "audit"), " CE"), 5)
	mentions(t, u.exits(2, "schedule", "edit", "audit", "--tz", "Paris").stderr, `"Paris" is not a time zone`)
	edited := ask[houlev1.Schedule](u, "schedule", "edit", "audit", "--weekly", "fri,18:00", "--budget", "2")
	equal(t, "edited", fmt.Sprint(edited.When, edited.Action.Options.Timeout.AsDuration(), edited.Action.GetCommand()), "every Friday at 18:00, Europe/Paris5m0secho fine")
	u.houle("schedule", "run", "audit")
	testbed.Eventually(t, "it has run", func() bool { return strings.Contains(u.houle("schedule", "history", "audit"), "succeeded  manual") })
}

// The user's real service manager is never touched: systemctl is a script that notes its arguments.
func TestAutostartInstallsAUserService(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	mentions(t, u.exits(2, "autostart", "on").stderr, "houle up --foreground")
	equal(t, "on without systemd", ask[houlev1.Autostart](u, "autostart").On, false)

	u.file("systemctl", "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"")
	u.env = append(u.env, "PATH="+toolPath+":"+u.home+`:/50% "odd"`)
	file := ask[houlev1.Autostart](u, "autostart", "on").File
	unit, err := os.ReadFile(file)
	testbed.Must(t, err)
	mentions(t, string(unit), `ExecStart="`+binary+`" up --foreground`, "HOULE_HOME="+u.state, `/50%% \"odd\""`)
	if _, err := exec.LookPath("systemd-analyze"); err == nil {
		if output, err := exec.Command("systemd-analyze", "verify", file).CombinedOutput(); err != nil || strings.Contains(string(output), filepath.Base(file)) {
			t.Errorf("systemd rejects the unit: %v\n%s", err, output)
		}
	}
	equal(t, "warning", u.exits(0, "schedule", "add", "--name", "a", "--every", "2d", "--command", "true").stderr, "")
	equal(t, "off", ask[houlev1.Autostart](u, "autostart", "off").On, false)
	calls, _ := os.ReadFile(filepath.Join(u.home, "calls"))
	equal(t, "calls", string(calls), fmt.Sprintf("--user enable %s\n--user disable %[1]s\n", filepath.Base(file)))
}
