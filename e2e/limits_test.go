//go:build full

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// probe tries something of a size, in a repository of its own.
type probe func(u *user, size int) outcome

// A limit is tried just past the figure that the manual gives, and unless it is costly, at that figure too.
type limit struct {
	try probe
	// says is in the refusal.
	says   string
	costly bool
}

func TestEveryLimitInTheManualRefusesClearly(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/limits.md")
	testbed.Must(t, err)
	refusals, _, _ := strings.Cut(string(page), "\n## ")
	rows := regexp.MustCompile(`(?m)^\| (.*) \| ([\d,.]+) ?(\w*) \|$`).FindAllStringSubmatch(refusals, -1)
	equal(t, "limits in the manual", len(rows), len(limits))

	owner := newUser(t, nil)
	model := scripted.Start(t, func(*scripted.Request) reply { return reply{Text: "Heard."} })
	owner.houle("profile", "set", "idle", "--adapter", "builtin", "--model", "any", "--endpoint", model.URL+"/v1")
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			limit, known := limits[row[1]]
			figure, err := strconv.ParseFloat(strings.ReplaceAll(row[2], ",", ""), 64)
			if !known || err != nil {
				t.Fatalf("nothing tries %q", row[0])
			}
			size := int(figure * max(1, map[string]float64{"KiB": 1 << 10, "MiB": 1 << 20, "MB": 1e6}[row[3]]))
			u := owner.in(testbed.NewRepo(t, nil))
			u.t = t
			if past := limit.try(u, size+1); past.code == 0 || !strings.Contains(past.stdout+past.stderr, limit.says) {
				t.Errorf("past it, want %q: %.1000s", limit.says, past)
			}
			if !limit.costly {
				if at := limit.try(u, size); at.code != 0 {
					t.Errorf("at it: %.1000s", at)
				}
			}
		})
	}
}

var limits = map[string]limit{
	"A plan file":           {try: zeros("plan", "import"), says: "the limit for such a file is 64 MiB", costly: true},
	"A plan's tasks":        {try: planOf(func(n int) string { return "tasks:\n" + numbered(n, "- key: t%d\n  title: T\n") }), says: "at most 200000 tasks", costly: true},
	"A plan's dependencies": {try: manyNeeds, says: "2000000 dependencies", costly: true},
	"A plan's goal and constraints": {
		try: planOf(func(n int) string { return "goal: " + letters(n) + "\ntasks: [{key: a, title: A}]" }), says: "1 MiB", costly: true,
	},
	"A task's text":              {try: taskOf(func(n int) string { return "key: a, title: A, description: " + letters(n) }), says: "1 MiB", costly: true},
	"A task's steps":             {try: taskOf(func(n int) string { return "key: a, title: A, steps: [" + numbered(n, "s%d,") + "]" }), says: "more than 1000 steps"},
	"A task's key":               {try: taskOf(func(n int) string { return "title: A, key: " + letters(n) }), says: "up to 100 letters"},
	"A task's or a plan's title": {try: lettersAfter("ticket", "add"), says: "longer than 2000 bytes"},

	"`--parallel`":     {try: dryRunWith("--parallel"), says: "parallel: must be at least 1 and at most 256"},
	"`--retries`":      {try: dryRunWith("--retries"), says: "retries: must be at least 0 and at most 20"},
	"`--brief-tokens`": {try: dryRunWith("--brief-tokens"), says: "briefTokens: must be at least 1000 and at most 200000"},
	"The messages to a task of a run": {says: "has had 50 messages", costly: true, try: func(u *user, n int) outcome {
		run, executor := u.run(1, "tasks: [{key: a, title: A}]", "exit 1", "--retries", "0"), houlev1.NewExecutorServiceClient(u.dial())
		for range n - 1 {
			_, err := executor.MessageTask(u.t.Context(), &houlev1.MessageTaskRequest{ProjectId: run.ProjectId, RunId: run.Id, TaskKey: "a", Text: "More"})
			testbed.Must(u.t, err)
		}
		return u.try("runs", "message", "a", "More")
	}},
	"One task's change": {says: "The change is over 128 MiB", costly: true, try: func(u *user, n int) outcome {
		return u.try(u.runArgs(oneTask, fmt.Sprintf("head -c %d /dev/zero > large", n), "--retries", "0")...)
	}},
	"The files that `copy` names": {says: "limit of 16 MiB", costly: true, try: func(u *user, n int) outcome {
		u.repo.Commit("Copy", testbed.Files{"houle.yaml": "copy: [large]", ".gitignore": "large"})
		u.repo.Write(testbed.Files{"large": letters(n)})
		return u.try(u.runArgs(oneTask, writeOwnFile)...)
	}},
	"A repository's hooks": {says: "over 256 KiB", costly: true, try: func(u *user, n int) outcome {
		hooks := filepath.Join(u.repo.Dir, ".git", "hooks")
		testbed.Must(u.t, os.MkdirAll(hooks, 0o755))
		testbed.Must(u.t, os.WriteFile(filepath.Join(hooks, "pre-commit"), []byte(strings.Repeat("#", n)), 0o755))
		return u.try(u.runArgs(oneTask, writeOwnFile)...)
	}},

	"A file of notes": {try: zeros("note", "import"), says: "the limit for such a file is 64 MiB", costly: true},
	"A note's title":  {try: lettersAfter("note", "add"), says: "the limit is 1000"},
	"A note's text":   {try: lettersAfter("note", "add", "Title", "--text"), says: "the limit is 20000"},
	"A note's files":  {try: repeating("--file=f%d", "note", "add", "Title"), says: "1001 files, and the limit is 1000"},
	"A note's tags":   {try: repeating("--tag=t%d", "note", "add", "Title"), says: "101 tags, and the limit is 100"},
	"The project context": {says: "the limit is 20000", try: func(u *user, n int) outcome {
		return u.try("context", "set", u.file("context.md", letters(n)))
	}},
	"A skill's description": {try: skillOf(func(n int) string { return letters(n) + "\n---\nBody" }), says: "the limit is 1024"},
	"A skill's body":        {try: skillOf(func(n int) string { return "Use it\n---\n" + letters(n) }), says: "the limit is 200000"},
	"A project's skills and personas": {says: "at most 1000 skills", try: func(u *user, n int) outcome {
		return u.try("note", "import", u.file("skills.jsonl", numbered(n, `{"skill": {"name": "s%d", "description": "Use it"}}`+"\n")))
	}},
	"A text to recall by": {try: lettersAfter("recall"), says: "at most 100000 characters"},

	"A chat's message": {try: lettersAfter("chat", "idle"), says: "at most 100000 characters"},
	"A message's images": {says: "no more than 5", costly: true, try: func(u *user, n int) outcome {
		icon, _ := filepath.Abs("../gateway/web/public/icon-192.png")
		return u.try(append([]string{"chat", "idle", "Look"}, slices.Repeat([]string{"--image=" + icon}, n)...)...)
	}},
	"An image": {try: zeros("chat", "idle", "Look", "--image"), says: "the limit for such a file is 3.75 MB", costly: true},
	"A session's background tasks": {says: "10 background tasks", costly: true, try: func(u *user, n int) outcome {
		return u.try(u.runArgs(oneTask, strings.Repeat("houle bg run 'sleep 600' >/dev/null\n", n), "--retries", "0")...)
	}},
	"A chain of agents asking each other": {says: "at most 3 deep", costly: true, try: func(u *user, n int) outcome {
		for i := range n {
			u.houle("profile", "set", fmt.Sprint("link", i), "--adapter", "command", "--command", fmt.Sprintf("houle ask link%d Go on", i+1))
		}
		u.houle("profile", "set", fmt.Sprint("link", n), "--adapter", "command", "--command", "echo Answered")
		return u.try(u.runArgs(oneTask, "houle ask link1 Go on", "--retries", "0")...)
	}},

	"A schedule's interval": {says: "from a minute to a year", try: func(u *user, n int) outcome {
		return u.try("schedule", "preview", "--every", fmt.Sprint(n, "d"))
	}},
	"A schedule's prompt": {try: lettersAfter("schedule", "add", "--name", "n", "--every", "366d", "--agent", "idle", "--prompt"), says: "at most 100000 characters"},

	"A plugin's size": {says: "32 MiB", costly: true, try: pluginOf(func(n int) testbed.Files {
		return testbed.Files{"large": letters(n - len("id: p\n"))}
	})},
	"A plugin's files": {says: "20000 files", costly: true, try: pluginOf(func(n int) testbed.Files {
		files := testbed.Files{}
		for i := range n - 1 {
			files[strconv.Itoa(i)] = ""
		}
		return files
	})},
	"A plugin's servers": {says: "20 servers", try: pluginOf(func(n int) testbed.Files {
		return testbed.Files{"houle-plugin.yaml": "id: p\nservers: [" + numbered(n, "{id: s%d, command: x},") + "]"}
	})},
	"A plugin's panels": {says: "20 panels", try: pluginOf(func(n int) testbed.Files {
		return testbed.Files{"houle-plugin.yaml": "id: p\npanels: [" + numbered(n, "{id: p%d, module: a/b.js},") + "]", "a/b.js": ""}
	})},
	"A plugin's stored value":                 {says: "at most 65536 bytes", try: func(u *user, n int) outcome { return storeForPlugin(u, letters(n), 0) }},
	"A plugin's stored keys, in each project": {says: "stored 10000 keys", try: func(u *user, n int) outcome { return storeForPlugin(u, "v", n-1) }},

	"A token's life": {says: "from 1 to 366", try: func(u *user, n int) outcome {
		return u.try("token", "create", "long", "--days", strconv.Itoa(n))
	}},
	"An idempotency key": {says: "at most 200 characters", try: func(u *user, n int) outcome {
		body := `{"title": "T"}`
		return u.post(inProject+"/plans", strings.NewReader(body), len(body), "Idempotency-Key", letters(n))
	}},
	"A REST request": {try: announced(inProject + "/notes"), says: "at most 4 MiB", costly: true},
	"A REST request with a plan, an import, a plugin or an image": {says: "at most 106 MiB", costly: true, try: func(u *user, n int) outcome {
		n += 1 << 20 // the figure is rounded down
		for _, path := range []string{"/v1/plugins", inProject + "/notes:import", inProject + "/conversations/idle/images"} {
			mentions(u.t, announced(path)(u, n).stdout, "at most 106 MiB")
		}
		return announced(inProject+"/plans:import")(u, n)
	}},
	"A gRPC request": {says: strconv.Itoa(80 << 20), costly: true, try: func(u *user, n int) outcome {
		_, err := houlev1.NewPlannerServiceClient(u.dial()).ImportPlan(u.t.Context(), &houlev1.ImportPlanRequest{Content: make([]byte, n)})
		return outcomeOf(err)
	}},
}

func letters(n int) string { return strings.Repeat("x", n) }

// numbered joins n copies of a format, each with its number.
func numbered(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func lettersAfter(args ...string) probe {
	return func(u *user, n int) outcome { return u.try(append(slices.Clone(args), letters(n))...) }
}

func repeating(flag string, args ...string) probe {
	return func(u *user, n int) outcome {
		return u.try(slices.Concat(args, strings.Fields(numbered(n, flag+" ")))...)
	}
}

// zeros gives a command a file of that size.
func zeros(args ...string) probe {
	return func(u *user, n int) outcome {
		path := u.file("zeros", "")
		testbed.Must(u.t, os.Truncate(path, int64(n)))
		return u.try(append(slices.Clone(args), path)...)
	}
}

func planOf(fields func(int) string) probe {
	return func(u *user, n int) outcome {
		return u.try("plan", "import", u.file("limit.yaml", "title: T\n"+fields(n)))
	}
}

func taskOf(fields func(int) string) probe {
	return planOf(func(n int) string { return "tasks: [{" + fields(n) + "}]" })
}

// manyNeeds has each task need all of a thousand others, and the last task what is left.
func manyNeeds(u *user, n int) outcome {
	task := func(needs int) string {
		return `{"key": "t%d", "title": "T", "needs": "` + numbered(needs, "%d,") + `"},`
	}
	tasks := numbered(1000, `{"key": "%d", "title": "T"},`) + numbered(n/1000, task(1000)) + fmt.Sprintf(task(n%1000), n)
	return u.try("plan", "import", u.file("limit.json", `{"title": "T", "tasks": [`+strings.TrimSuffix(tasks, ",")+"]}"))
}

func dryRunWith(flag string) probe {
	return func(u *user, n int) outcome {
		return u.try(u.runArgs(oneTask, "", "--dry-run", flag, strconv.Itoa(n))...)
	}
}

func skillOf(rest func(int) string) probe {
	return func(u *user, n int) outcome {
		return u.try("skill", "import", u.file("SKILL.md", "---\nname: s\ndescription: "+rest(n)))
	}
}

func pluginOf(files func(int) testbed.Files) probe {
	return func(u *user, n int) outcome {
		u.repo.Write(testbed.Files{"houle-plugin.yaml": "id: p\n"})
		u.repo.Write(files(n))
		return u.try("plugin", "install", ".")
	}
}

// storeForPlugin stores a value for a plugin that has so many others.
func storeForPlugin(u *user, value string, others int) outcome {
	pluginOf(func(int) testbed.Files { return testbed.Files{} })(u, 0)
	u.houle("plugin", "enable", "p")
	project := u.projectID()
	u.sql(fmt.Sprintf(`WITH surplus AS (DELETE FROM session_runner.plugin_values WHERE project_id = '%s' AND key = '%d'),
		held AS (INSERT INTO session_runner.plugin_values SELECT '%[1]s', 'p', generate_series(1, %[2]d - 1)::text, '' ON CONFLICT DO NOTHING)
		SELECT ''`, project, others+1))
	_, err := houlev1.NewPluginServiceClient(u.dial()).PutPluginValue(u.t.Context(),
		&houlev1.PutPluginValueRequest{ProjectId: project, PluginId: "p", Key: "k", Value: &value})
	return outcomeOf(err)
}

// announced only says how long its body is, which must be enough for a refusal.
func announced(path string) probe {
	return func(u *user, n int) outcome {
		return u.post(path, strings.NewReader("{"), n, "Expect", "100-continue")
	}
}

func (u *user) projectID() string { return ask[houlev1.Project](u, "project", "add").Id }

const inProject = "/v1/projects/PROJECT"

func (u *user) post(path string, body io.Reader, length int, header, value string) outcome {
	call, err := http.NewRequestWithContext(u.t.Context(), "POST", ask[houlev1.ServerStatus](u, "up").Url+strings.Replace(path, "PROJECT", u.projectID(), 1), body)
	testbed.Must(u.t, err)
	call.ContentLength = int64(length)
	call.Header.Set(header, value)
	call.Header.Set("Authorization", "Bearer "+ask[houlev1.Token](u, "token").Token)
	response, err := (&http.Transport{ExpectContinueTimeout: 4 * time.Minute, DisableKeepAlives: true}).RoundTrip(call)
	testbed.Must(u.t, err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return outcome{code: response.StatusCode - http.StatusOK, stdout: string(answer)}
}

func outcomeOf(err error) outcome {
	if err != nil {
		return outcome{code: 1, stderr: rpc.Message(err)}
	}
	return outcome{}
}
