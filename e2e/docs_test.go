package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
)

// examples returns a page's blocks of code in a language.
func examples(t *testing.T, page, language string) (blocks []string) {
	content, err := os.ReadFile(page)
	testbed.Must(t, err)
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(string(content), -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

func TestEveryYAMLExampleInTheDocsIsAccepted(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"api/file": ""})
	pages, _ := filepath.Glob("../docs/*.md")
	kinds := map[string]bool{}
	for _, page := range append(pages, "../README.md") {
		for _, example := range examples(t, page, "yaml") {
			switch {
			case strings.Contains(example, "\ntasks:"):
				kinds["plan"] = true
				u.houle("plan", "import", u.file("example.yaml", example))
			case strings.Contains(example, "services:"): // an override of the compose file
			case strings.HasPrefix(example, "# houle-plugin.yaml"):
				kinds["plugin"] = true
				u.repo.Write(testbed.Files{"plugin/houle-plugin.yaml": example, "plugin/panel/index.js": ""})
				u.houle("plugin", "install", "plugin")
			default:
				kinds["settings"] = true
				u.repo.Commit("Try "+page, testbed.Files{"houle.yaml": example})
				u.houle(u.runArgs("tasks: [{key: a, title: A}]", "", "--dry-run")...)
			}
		}
	}
	equal(t, "kinds of example", len(kinds), 3)
}

func TestTheReadmesFirstRunWorksAsWritten(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.repo.Write(testbed.Files{"plan.yaml": examples(t, "../README.md", "yaml")[0]})
	u.install("houle", "exec "+binary+` "$@"`)
	u.install("go", "test -e encoder.txt") // the example's check
	session := u.command(t.Context())
	session.Path, session.Args = toolPath+"/sh", []string{"sh", "-ec", strings.Replace(examples(t, "../README.md", "sh")[1], "--agent claude", "--agent-cmd '"+writeOwnFile+"'", 1)}
	if output, err := session.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	equal(t, "main", u.repo.Git("ls-files"), "encoder.txt\nendpoint.txt")
}
