package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestProfilesSecretsAndTheDoctor(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	checkups := func(code int) (all string) {
		diagnosis := decode[houlev1.Diagnosis](t, u.exits(code, "doctor", "--json").stdout)
		for _, checkup := range diagnosis.Checkups {
			all += fmt.Sprintf("%s %s: %s %s\n", checkup.Name, houlev1.Word(checkup.Health), checkup.Detail, checkup.Remedy)
		}
		return all + "default " + diagnosis.DefaultAgent + "."
	}
	mentions(t, checkups(0), "git good", "confinement good: Landlock", "claude absent", "npm install -g @openai/codex", "default .")
	u.file("bin/gemini", "#!/bin/sh\necho 0.1.0\n")
	mentions(t, checkups(1), "gemini broken: Gemini CLI has no login", "--secret NAME", "default gemini.")
	u.houle("profile", "set", "gemini", "--secret", "key")
	u.file("bin/codex", "#!/bin/sh\necho Damaged >&2; exit 3\n")
	mentions(t, checkups(1), "gemini warning: Gemini CLI 0.1.0, paid by the API key in the secret key", "codex broken", "Damaged", "default .")
	mentions(t, u.exits(2, "run", u.file("plan.yaml", "title: T\n"+oneTask)).stderr, "(codex, gemini)", "--agent NAME")
	mentions(t, u.exits(2, "secret", "remove", "key").stderr, "A profile pays with")
	mentions(t, u.exits(2, "profile", "set", "claude", "--secret", "other").stderr, "houle secret set other")

	source := func(flags ...string) string {
		profile := ask[houlev1.Profile](u, append([]string{"profile", "set", "opencode", "--model", "m"}, flags...)...)
		return profile.Provider + "|" + profile.Endpoint
	}
	model := u.hire("local", builtIn, writesItsFile)
	equal(t, "a provider", source("--provider", "groq"), "groq|")
	equal(t, "then an endpoint", source("--endpoint", model.URL), "|"+model.URL)
	equal(t, "then a provider", source("--provider", "groq"), "groq|")
	mentions(t, u.exits(2, "profile", "set", "opencode", "--provider", "xai", "--endpoint", model.URL).stderr, "never two")
	mentions(t, u.houle("models", "opencode"), "anthropic", "Any other name works")
	testbed.Must(t, os.MkdirAll(filepath.Join(u.home, ".cache", "opencode"), 0o755))
	u.file(".cache/opencode/models.json", `{"groq": {"models": {"cached-1": {"name": "Cached"}}}, "rare": {}}`)
	mentions(t, u.houle("models", "opencode"), "cached-1", "Providers: groq, rare.")
	equal(t, "an endpoint's models", ask[houlev1.ModelCatalogue](u, "models", "local").Models[1].Id, "scripted-2")

	mentions(t, u.exits(2, "agent", "set", "x", "--profile", "missing").stderr, "no profile")
	mentions(t, u.exits(2, "permissions", "--agent", "codex", "--read", "ask").stderr, `Codex cannot be held to the rule "read: ask"`)
	u.exits(2, "permissions", "--tool", "no_such_tool=deny")
	u.houle("permissions", "--shell", "ask")
	mentions(t, u.exits(2, u.runArgs(oneTask, writeOwnFile)...).stderr, "A plain command cannot be held")
	u.houle("permissions", "--shell", "default")

	u.houle("persona", "add", "pedant", "Minds the details", "--text", "You mind every comma.")
	u.houle("agent", "set", "careful", "--profile", "local", "--persona", "pedant")
	u.runWith(0, "gemini", "tasks: [{key: a, title: Write the file, agent: careful}]")
	equal(t, "the task's own agent has its persona and the key", fmt.Sprint(model.Requests()[0].Told("You mind every comma."), model.Requests()[0].Key), "true"+madeUpKey)
	u.houle("down")
	testbed.Must(t, filepath.WalkDir(u.state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(madeUpKey)) {
				t.Errorf("%s holds the key", path)
			}
		}
		return err
	}))
}

func TestADenialNamesTheGrantThatMendsIt(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	shared := t.TempDir()
	u.env = append(u.env, "DATABASE_PASSWORD=hunter2hunter2")
	agent := `echo "password $DATABASE_PASSWORD."; touch ` + shared + "/mark; " + writeOwnFile
	u.run(1, oneTask, agent, "--retries", "0")
	mentions(t, u.logs("a"), "password .", "houle grant --write '"+shared+"'")
	u.houle("grant", "--write", shared, "--env", "DATABASE_PASSWORD")
	u.run(0, oneTask, agent)
	mentions(t, u.logs("a"), "password [redacted].")
	lacks(t, u.houle("revoke", "--write", shared), shared)
}

func TestALocalModelIsSharedWithinOneProject(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	weights := u.file("tiny.gguf", "broken")
	u.houle("profile", "set", "local", "--adapter", "builtin", "--model-file", weights)
	mentions(t, u.exits(2, "chat", "local", "Hello").stderr, "llama-server, which is not on PATH")
	self, err := os.Executable()
	testbed.Must(t, err)
	testbed.Must(t, os.Symlink(self, filepath.Join(u.bin(), "llama-server")))
	mentions(t, u.exits(1, "chat", "local", "Hello").stderr, "failed to load model")

	u.file("tiny.gguf", "sound")
	u.houle("agent", "set", "second", "--profile", "local")
	_, first, _ := strings.Cut(u.chat(0, "local", "Hello"), "text: I am")
	mentions(t, u.chat(0, "second", "Hello"), "I am"+first)
	other := testbed.NewRepo(t, nil).Dir
	u.houle("agent", "stop", "local")
	mentions(t, u.exits(1, "-C", other, "chat", "local", "Hello").stderr, "model_server_in_use")
	u.houle("agent", "stop", "second")
	equal(t, "servers left", processesWith("cmdline", weights), 0)
	mentions(t, u.houle("-C", other, "chat", "local", "Hello"), "I am process")
}

func TestTheGrantThatAFailureAdvisesWorks(t *testing.T) {
	t.Setenv("TMPDIR", "/var/tmp") // for this user's files, which would otherwise be protected beneath /tmp
	u := newUser(t, nil)
	inTemp, inHome := "/tmp/"+ids.New("houle-test"), filepath.Join(u.home, ".tool")
	t.Cleanup(func() { _ = os.Remove(inTemp) })
	plan, agent := "tasks: [{key: a, title: A}]", fmt.Sprintf("mkdir -p %s; mkdir -p %s; touch %[2]s/x; %s", inTemp, inHome, writeOwnFile)
	mentions(t, u.run(1, plan, agent, "--retries", "0").Tasks[0].Reason, "houle grant --write '/tmp'")
	u.houle("grant", "--write", "/tmp")
	mentions(t, u.run(1, plan, agent, "--retries", "0").Tasks[0].Reason, "create it yourself", "houle grant --write '"+inHome+"'")
	testbed.Must(t, os.Mkdir(inHome, 0o755))
	u.houle("grant", "--write", inHome)
	u.run(0, plan, agent)
}
