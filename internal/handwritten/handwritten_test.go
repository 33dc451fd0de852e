package handwritten

import (
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/rpc"
)

func TestSettingsAreReadAsMeantOrRefusedWithTheirCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                                "=",
		"---\n---\ntest: a\n---\n":        "=a",
		"\uFEFFtest: a # why\r\n":         "=a",
		"lint: b\rtest: a\r":              "=a",
		"```yaml\ntest: a\n```\n":         "=a",
		"test: '! grep x'":                "=! grep x",
		"lint: b\ntest: ! grep TODO a.go": `f:2: YAML drops a "!"`,
		"test: echo #12":                  `f:1: YAML reads "#12" as a comment`,
		"test: a\n---\nlint: b":           "f:3: A second document",
		"test:\u00a0a":                    "f:1: This takes settings",
		"test:\u00a0a\nlint: b":           "no-break spaces",
		"test:\n\ta":                      "f:2: This is not valid YAML: found character that cannot start any token. Indent with spaces",
		"// mine\ntest: a":                "A comment starts with #",
		"test: \x1b[1ma":                  "colour codes",
		"test: echo a: b":                 `holds ": " in quotes`,
		"test: [ -f a ]":                  "f:1: This setting takes another kind of value. Text that starts with [",
		"test: a\ntest: b":                `f:2: This is not valid YAML: mapping key "test" already defined at line 1.`,
		"```\ntset: a\n```":               `f:2: There is no setting "tset" here. Did you mean "test"?`,
		"lint: b\ntest: caf\xe9":          "f:2: This is not UTF-8",
		"<<<<<<< a\n=======\n>>>>>>> b\n": "f:1: The file has merge conflict markers",
	} {
		var read struct{ Test, Lint string }
		if err := Settings("f", []byte(content), &read, "test lint"); err == nil && want != "="+read.Test || err != nil && !strings.Contains(rpc.Message(err), want) {
			t.Errorf("%q gives %+v and %q, want %q", content, read, rpc.Message(err), want)
		}
	}
}

func TestFrontMatterIsSplitFromItsBody(t *testing.T) {
	for content, want := range map[string]string{
		"---\nname: a\nother: b\n---\nBody\n---\nMore": "a|\nBody\n---\nMore",
		"\uFEFF\r\n--- \r\nname: a\r\n---\t\r\nBody":   "a|\nBody",
		"---\rname: a\r---":                            "a|",
		"---\nname: |-\n  a\n  ---\n---\n":             "a\n---|\n",
		"---\nname: a\n---\n<<<<<<< a\n>>>>>>> b":      "a|\n<<<<<<< a\n>>>>>>> b",
		"# Title\n---\nname: a\n---":                   "A SKILL.md starts with its name and description between two lines of ---.",
		"---\nname: Use it: now\n  or #12\n---":        "Use it: now or #12|",
		"---\nname: 'a'\nhint: [b] or c\n---":          "a|",
		"---\nname: Fix #12\n---":                      "Fix #12|",
		"\n---\nx:\n  name: Use it: now\n---":          `line 4: This is not valid YAML: mapping values are not allowed in this context. Put text that holds ": " in quotes, and line the fields up.`,
	} {
		var front struct{ Name string }
		body, err := FrontMatter([]byte(content), &front)
		got := front.Name + "|" + body
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}
