package gates

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const maxAreaDepth = 3

// toolChains names the manifests that can make a folder an area.
var toolChains = map[string]string{
	"go.mod": "go", "package.json": "node", "Cargo.toml": "cargo", "pyproject.toml": "python", "setup.py": "python", "pom.xml": "maven",
	"build.gradle": "gradle", "build.gradle.kts": "gradle", "settings.gradle": "gradle", "settings.gradle.kts": "gradle",
}

// notAreas are folders whose manifests are material, rather than parts of the product.
var notAreas = strings.Fields(`testdata vendor node_modules third_party third-party external fixtures fixture test tests e2e
	example examples sample samples template templates docs doc`)

var nodeLocks = []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"}

// detectAreas returns the gates of each nested project that the top folder's, which are given, would not judge.
func detectAreas(tree Tree, top []*houlev1.Gate) (gates []*houlev1.Gate) {
	chains := map[string][]string{}
	for _, file := range tree.Files {
		if chain := toolChains[path.Base(file)]; chain != "" && mayBeArea(path.Dir(file)) {
			chains[path.Dir(file)] = append(chains[path.Dir(file)], chain)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(chains)) {
		inner := tree.within(dir)
		// A parent's build takes in its members, but for Go's modules and for packages that are installed apart.
		apart := slices.ContainsFunc(chains[dir], func(chain string) bool {
			return chain == "go" || chain == "node" && slices.ContainsFunc(nodeLocks, inner.has) || !hasParent(chains, dir, chain)
		})
		switch {
		case dir == ".":
		case apart:
			gates = append(gates, outsideGoWork(tree, dir, detect(inner, dir, nil))...)
		case slices.Contains(chains[dir], "node") && (tree.has("pnpm-workspace.yaml") || strings.Contains(tree.read("package.json"), `"workspaces"`)):
			// A workspace's member is installed from the top, by the top's package manager.
			inner.Files = append(inner.Files, slices.DeleteFunc(slices.Clone(nodeLocks), func(lock string) bool { return !tree.has(lock) })...)
			gates = append(gates, detect(inner, dir, append(Settled(top, nil), Setup))...)
		}
	}
	return gates
}

func mayBeArea(dir string) bool {
	folders := strings.Split(dir, "/")
	return dir == "." || len(folders) <= maxAreaDepth && !slices.ContainsFunc(folders, func(folder string) bool {
		return folder[0] == '.' || folder[0] == '_' || slices.Contains(notAreas, strings.ToLower(folder))
	})
}

func hasParent(chains map[string][]string, dir, chain string) bool {
	return dir != "." && (slices.Contains(chains[path.Dir(dir)], chain) || hasParent(chains, path.Dir(dir), chain))
}

// outsideGoWork lets go run in a module that go.work leaves out.
func outsideGoWork(tree Tree, dir string, gates []*houlev1.Gate) []*houlev1.Gate {
	listed := slices.ContainsFunc(strings.Fields(tree.read("go.work")), func(word string) bool { return path.Clean(word) == dir })
	for _, gate := range gates {
		if tree.has("go.work") && !listed && strings.HasPrefix(gate.Check.Command, "go ") {
			gate.Check.Command = "GOWORK=off " + gate.Check.Command
		}
	}
	return gates
}

// Affected returns the gates that a change to files calls for: the top folder's, and those of their areas.
func Affected(gates []*houlev1.Gate, files []string) []*houlev1.Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(gate *houlev1.Gate) bool {
		return gate.Check.Dir != "" && !slices.ContainsFunc(files, func(file string) bool { return paths.Match(gate.Check.Dir, file) })
	})
}

// Foreseen returns the gates that tasks may call for, by what they declare. One that declares no file may call for any.
func Foreseen(gates []*houlev1.Gate, tasks []*houlev1.Task) []*houlev1.Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(gate *houlev1.Gate) bool {
		return gate.Check.Dir != "" && !slices.ContainsFunc(tasks, func(task *houlev1.Task) bool {
			return len(task.Files) == 0 || paths.Overlap(task.Files, []string{gate.Check.Dir}) ||
				slices.ContainsFunc(task.Steps, func(step *houlev1.Step) bool { return strings.Contains(step.Check, gate.Check.Dir) })
		})
	})
}

// Defer sets aside the areas that tasks are not foreseen to touch.
func Defer(gates []*houlev1.Gate, tasks []*houlev1.Task) {
	foreseen := Foreseen(gates, tasks)
	for _, gate := range gates {
		if !slices.Contains(foreseen, gate) {
			gate.State = houlev1.GateState_GATE_STATE_DEFERRED
		}
	}
}

// IsDeferred says whether a gate's area has been set aside.
func IsDeferred(gate *houlev1.Gate) bool { return gate.State == houlev1.GateState_GATE_STATE_DEFERRED }
