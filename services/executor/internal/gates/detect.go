package gates

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// implied are the commands of one tool chain. Any may be empty.
type implied struct {
	setup, build, test string
}

func detect(tree Tree, dir string, settled []houlev1.CheckKind) (gates []*houlev1.Gate) {
	found := func(commands implied) {
		for i, command := range []string{commands.setup, commands.build, commands.test} {
			if kind := []houlev1.CheckKind{Setup, Build, Test}[i]; !slices.Contains(settled, kind) {
				gates = add(gates, kind, dir, command)
			}
		}
	}
	alone := true
	for _, detector := range []func(Tree) implied{goModule, node, cargo, python, maven, gradle} {
		commands := detector(tree)
		alone = alone && commands == implied{}
		found(commands)
	}
	// A Makefile usually wraps the tool chain, so it only fills gaps.
	for _, gate := range gates {
		settled = append(slices.Clip(settled), gate.Check.Kind)
	}
	found(makefile(tree, alone))
	return gates
}

// MayDetect says whether a change to files could reveal a build or tests.
func MayDetect(settled []houlev1.CheckKind, files []string) bool {
	if slices.Contains(settled, Setup) && slices.Contains(settled, Build) && slices.Contains(settled, Test) {
		return false
	}
	return slices.ContainsFunc(files, func(file string) bool {
		return IsManifest(file) || isPythonTest(file) || !slices.Contains(settled, Build) && strings.HasSuffix(file, ".go")
	})
}

// IsManifest says whether a file tells a tool chain how to build or test.
func IsManifest(file string) bool {
	switch path.Base(file) {
	case FileName, "go.mod", "go.work", "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt",
		"pytest.ini", "tox.ini", "conftest.py", "pom.xml", "mvnw", "build.gradle", "build.gradle.kts", "settings.gradle",
		"settings.gradle.kts", "gradlew", "Makefile", "makefile", "GNUmakefile":
		return true
	}
	return false
}

func goModule(tree Tree) implied {
	// With no package yet, `go test` fails.
	if !tree.has("go.mod") || !slices.ContainsFunc(tree.Files, func(file string) bool { return strings.HasSuffix(file, ".go") }) {
		return implied{}
	}
	return implied{build: "go build ./...", test: "go test ./..."}
}

func node(tree Tree) (commands implied) {
	if !tree.has("package.json") {
		return commands
	}
	var manifest struct {
		Scripts                       map[string]string
		Dependencies, DevDependencies map[string]any
	}
	broken := json.Unmarshal([]byte(tree.read("package.json")), &manifest) != nil
	manager := "npm"
	switch {
	case tree.has("pnpm-lock.yaml"):
		manager, commands.setup = "pnpm", "pnpm install --frozen-lockfile"
	case tree.has("yarn.lock"):
		manager, commands.setup = "yarn", "yarn install --frozen-lockfile"
	case tree.has("bun.lock") || tree.has("bun.lockb"):
		manager, commands.setup = "bun", "bun install --frozen-lockfile"
	case tree.has("package-lock.json") || tree.has("npm-shrinkwrap.json"):
		commands.setup = "npm ci"
	case broken || len(manifest.Dependencies)+len(manifest.DevDependencies) > 0: // if broken, npm says how
		commands.setup = "npm install --no-package-lock"
	}
	if manifest.Scripts["build"] != "" {
		commands.build = manager + " run build"
	}
	if test := manifest.Scripts["test"]; test != "" && !strings.Contains(test, "no test specified") {
		if commands.test = manager + " test"; manager == "bun" { // whose own test command ignores the script
			commands.test = "bun run test"
		}
	}
	return commands
}

func cargo(tree Tree) implied {
	if !tree.has("Cargo.toml") {
		return implied{}
	}
	return implied{build: "cargo build", test: "cargo test"}
}

func isPythonTest(file string) bool {
	name := path.Base(file)
	return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(name, "test_") && strings.HasSuffix(name, ".py")
}

func python(tree Tree) (commands implied) {
	first := slices.IndexFunc(tree.Files, isPythonTest)
	manifests := tree.read("pyproject.toml") + tree.read("setup.py") + tree.read("setup.cfg") + tree.read("requirements.txt") + tree.read("tox.ini")
	wantsPytest := tree.has("pytest.ini") || tree.has("conftest.py") || strings.Contains(manifests, "pytest")
	if first < 0 || manifests == "" && !wantsPytest && !slices.Contains([]string{".", "test", "tests"}, path.Dir(tree.Files[first])) {
		return commands
	}
	interpreter := "python3"
	switch {
	case tree.has("uv.lock"):
		interpreter, commands.setup = "uv run --frozen python", "uv sync --frozen"
	case tree.has("poetry.lock"):
		interpreter, commands.setup = "poetry run python", "poetry install"
	}
	// pytest runs either kind of test, and fails when it finds none; unittest would pass having found none.
	commands.test = interpreter + " -m pytest"
	if start, complete := unittestStart(tree); complete && !wantsPytest {
		commands.test = strings.TrimSuffix(interpreter+" -m unittest discover -s "+start, " -s .")
	}
	return commands
}

// unittestStart returns the folder from which unittest finds tests, and whether it finds them all. It enters only
// packages, and runs only classes.
func unittestStart(tree Tree) (start string, complete bool) {
	tests := slices.DeleteFunc(slices.Clone(tree.Files), func(file string) bool { return !isPythonTest(file) })
	start = "."
	if top, _, _ := strings.Cut(tests[0], "/"); (top == "test" || top == "tests") && !tree.has(top+"/__init__.py") {
		start = top
	}
	for _, file := range tests {
		dir := path.Dir(file)
		for dir != start && dir != "." && tree.has(dir+"/__init__.py") {
			dir = path.Dir(dir)
		}
		if dir != start || !strings.HasPrefix(path.Base(file), "test_") {
			return start, false
		}
	}
	return start, !slices.ContainsFunc(tests[:min(len(tests), 20)], func(file string) bool { // each read is a git command
		source := tree.read(file)
		return !strings.Contains(source, "TestCase") || strings.Contains(source, "\ndef test")
	})
}

func maven(tree Tree) implied {
	if !tree.has("pom.xml") {
		return implied{}
	}
	program := tree.wrapper("mvnw", "mvn")
	return implied{build: program + " -B -q test-compile", test: program + " -B test"}
}

func gradle(tree Tree) implied {
	if !slices.ContainsFunc([]string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}, tree.has) {
		return implied{}
	}
	program := tree.wrapper("gradlew", "gradle")
	return implied{build: program + " --no-daemon assemble", test: program + " --no-daemon test"}
}

func (t Tree) wrapper(script, program string) string {
	if t.has(script) {
		return "./" + script
	}
	return program
}

func makefile(tree Tree, alone bool) (commands implied) {
	var targets []string
	for line := range strings.Lines(tree.read("GNUmakefile") + "\n" + tree.read("makefile") + "\n" + tree.read("Makefile")) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && !strings.ContainsAny(names, "\t#=") && !strings.HasPrefix(names, ".") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	first := func(wanted ...string) string {
		if i := slices.IndexFunc(wanted, func(target string) bool { return slices.Contains(targets, target) }); i >= 0 {
			return "make " + wanted[i]
		}
		return ""
	}
	commands = implied{build: first("build", "all"), test: first("test", "check")}
	// A first target of another name could be anything, such as "deploy", unless there is C to compile.
	if commands.build == "" && alone && len(targets) > 0 && slices.ContainsFunc(tree.Files, func(file string) bool {
		return slices.Contains([]string{".c", ".cc", ".cpp"}, path.Ext(file))
	}) {
		commands.build = "make"
	}
	return commands
}
