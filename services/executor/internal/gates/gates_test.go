package gates

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

type files = map[string]string

func describe(content files) string {
	project, err := Read(Tree{Files: slices.Sorted(maps.Keys(content)), Read: func(path string) string { return content[path] }}, nil)
	if err != nil {
		return rpc.Message(err)
	}
	var all []string
	for _, gate := range project.Gates {
		all = append(all, strings.TrimSpace(gate.Check.Dir+" "+houlev1.Word(gate.Check.Kind))+": "+gate.Check.Command)
	}
	return strings.Join(append(all, project.Copies...), "; ")
}

func TestDetection(t *testing.T) {
	const scripts = `{"scripts": {"build": "tsc", "test": "vitest"}}`
	for want, content := range map[string]files{
		"": {"README.md": "", "go.mod": "", "Makefile": "deploy:\n\tscp", "package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},

		"build: go build ./...; test: go test ./...":                                    {"go.mod": "", "cmd/main.go": "", "Makefile": "test:\n\tgo test"},
		"setup: npm ci; build: npm run build; test: npm test":                           {"package.json": "\uFEFF" + scripts, "package-lock.json": ""},
		"setup: pnpm install --frozen-lockfile; build: pnpm run build; test: pnpm test": {"package.json": scripts, "pnpm-lock.yaml": ""},
		"setup: npm install --no-package-lock":                                          {"package.json": `{"dependencies": {"a": "1"}}`},
		"build: cargo build; test: cargo test":                                          {"Cargo.toml": ""},
		"test: python3 -m pytest":                                                       {"pyproject.toml": "[project]", "tests/test_a.py": "def test_a(): pass"},
		"a test: python3 -m pytest":                                                     {"a/setup.py": "pytest", "a/src/a.py": "", "a/tests/test_a.py": "TestCase"},
		"test: python3 -m unittest discover -s tests":                                   {"tests/test_a.py": "class A(unittest.TestCase)"},
		"setup: uv sync --frozen; test: uv run --frozen python -m pytest":               {"pyproject.toml": "pytest", "uv.lock": "", "a_test.py": ""},
		"build: ./mvnw -B -q test-compile; test: ./mvnw -B test":                        {"pom.xml": "", "mvnw": ""},
		"build: gradle --no-daemon assemble; test: gradle --no-daemon test":             {"build.gradle.kts": ""},
		"build: make all; test: make check":                                             {"Makefile": "test := no\r\n.PHONY: test\r\nall check: app\r\n\ttest: x\r\n"},
		"build: make":                                                                   {"Makefile": "app: main.c", "main.c": ""},

		"test: make check; build: go build ./...": {"go.mod": "", "a.go": "", "houle.yaml": "test: make check"},
		"build: go build ./...":                   {"go.mod": "", "a.go": "", "houle.yaml": "# none\ntest: ''"},
		"test: true; .env":                        {"houle.yaml": "\uFEFFtest: true\r\ncopy: ./.env\r\n"},
		"api build: go build ./...; api test: go test ./...; web setup: npm ci; web build: npm run build; web test: npm test": {
			"api/go.mod": "", "api/a.go": "", "api/testdata/go.mod": "", "api/testdata/a.go": "", "web/package.json": scripts, "web/package-lock.json": "",
			"examples/a/Cargo.toml": "", ".github/x/package.json": scripts,
		},
		"build: cargo build; test: cargo test; ui build: npm run build; ui test: npm test": {"Cargo.toml": "", "crates/a/Cargo.toml": "", "ui/package.json": scripts},
		"setup: pnpm install --frozen-lockfile; build: pnpm run build; apps/a test: pnpm test": {
			"package.json": `{"scripts": {"build": "x"}}`, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "", "apps/a/package.json": scripts,
		},
		"a build: go build ./...; a test: go test ./...; b build: GOWORK=off go build ./...; b test: GOWORK=off go test ./...": {
			"go.work": "use (\n\t./a\n)", "a/go.mod": "", "a/a.go": "", "b/go.mod": "", "b/b.go": "",
		},
		"lint: in UTF-16": {"houle.yaml": "\xff\xfel\x00i\x00n\x00t\x00:\x00 \x00i\x00n\x00 \x00U\x00T\x00F\x00-\x001\x006\x00\r\x00\n\x00"},
		"1.10 test: 1.0":  {"1.10/file": "", "houle.yaml": "areas: [{dir: 1.10, test: 1.0}]"},
		"lint: only":      {"api/Cargo.toml": "", "houle.yaml": "lint: only\nareas: []"},
		"test: make all":  {"api/Cargo.toml": "", "houle.yaml": "test: make all"},
		"api lint: vet; api build: cargo build; api test: cargo test": {"api/Cargo.toml": "", "houle.yaml": "areas: [{dir: api/, lint: vet}]"},
	} {
		if got := describe(content); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestABadSettingsFileNamesThePlace(t *testing.T) {
	for content, want := range map[string]string{
		"build: x\nbiuld: y":            `houle.yaml:2: There is no setting "biuld" here. Did you mean "build"?`,
		"permissions: {shell: allow}":   `houle.yaml:1: There is no setting "permissions"`,
		"test: a\ntest: b":              "houle.yaml:2:",
		"commit: 'feat: {name}'":        "commit has {name}",
		"test: [a, b]":                  "houle.yaml:1:",
		"copy: [../../.ssh/id_rsa]":     "not a file of the repository's folder",
		"copy: [/etc/passwd]":           "not a file of the repository's folder",
		"copy: [.git/config]":           "not a file of the repository's folder",
		"areas: [{dir: gone, test: x}]": `area 1 has the dir "gone"`,
		"test: caf\xe9":                 "not UTF-8",
	} {
		if got := describe(files{"houle.yaml": content}); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestAWrittenFileSetsWhatWasDetected(t *testing.T) {
	for _, content := range []files{
		{"README.md": ""},
		{"go.mod": "", "a.go": "", "web: #1/package.json": `{"scripts": {"test": "x"}}`, "web: #1/yarn.lock": "", "py/pyproject.toml": "", "py/src/a.py": "", "py/test_a.py": ""},
	} {
		detected := describe(content)
		project, _ := Read(Tree{Files: slices.Sorted(maps.Keys(content)), Read: func(path string) string { return content[path] }}, nil)
		written, err := Write(project.Gates)
		for _, name := range slices.Sorted(maps.Keys(content)) { // so that nothing is detected a second time
			delete(content, name)
			content[path.Join(path.Dir(name), "file")] = ""
		}
		if content[FileName] = written; err != nil || describe(content) != detected {
			t.Errorf("%v\n%s\ngives %q, want %q", err, written, describe(content), detected)
		}
	}
}

func TestUnittestIsChosenOnlyIfItWouldRunEveryTest(t *testing.T) {
	const class, function = "class A(TestCase): pass\n", "def test_a(): pass\n"
	for _, c := range []struct {
		runner  string
		content files
	}{
		{"unittest discover", files{"test_a.py": class, "a/__init__.py": "", "a/tests/__init__.py": "", "a/tests/test_b.py": class}},
		{"unittest discover -s tests", files{"tests/test_a.py": class, "tests/unit/__init__.py": "", "tests/unit/test_b.py": class}},
		{"pytest", files{"src/a/__init__.py": "", "src/a/tests/__init__.py": "", "src/a/tests/test_a.py": class}},
		{"pytest", files{"tests/test_a.py": class, "tests/unit/test_b.py": class}},
		{"pytest", files{"tests/test_a.py": class, "tools/test_b.py": class}},
		{"pytest", files{"test_a.py": class, "test_b.py": function}},
		{"pytest", files{"test_a.py": class + function}},
		{"pytest", files{"a_test.py": class}},
	} {
		c.content["setup.py"] = "setup()"
		if got := describe(c.content); got != "test: python3 -m "+c.runner {
			t.Errorf("%v: got %s, want %s", c.content, got, c.runner)
		}
	}
}
