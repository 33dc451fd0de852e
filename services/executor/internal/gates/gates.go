// Package gates finds the commands that judge a project: those in its houle.yaml, and those that its manifests imply.
package gates

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The kinds of gate, in the order that they run.
const (
	Setup = houlev1.CheckKind_CHECK_KIND_SETUP
	Build = houlev1.CheckKind_CHECK_KIND_BUILD
	Lint  = houlev1.CheckKind_CHECK_KIND_LINT
	Test  = houlev1.CheckKind_CHECK_KIND_TEST
	Hook  = houlev1.CheckKind_CHECK_KIND_HOOK
)

// Tree is the files of a commit.
type Tree struct {
	Files []string
	// Read returns the content of one of Files.
	Read func(path string) string
}

func (t Tree) has(name string) bool { return slices.Contains(t.Files, name) }

func (t Tree) read(name string) string {
	if !t.has(name) {
		return ""
	}
	return text.Decode([]byte(t.Read(name)))
}

func (t Tree) within(dir string) Tree {
	inner := Tree{Read: func(name string) string { return t.Read(path.Join(dir, name)) }}
	for _, file := range t.Files {
		if name, inside := strings.CutPrefix(file, dir+"/"); inside {
			inner.Files = append(inner.Files, name)
		}
	}
	return inner
}

// Project is what a run freezes of a project's own settings.
type Project struct {
	Gates  []*houlev1.Gate
	Copies []string
	// Chosen are the kinds that houle.yaml sets, or turns off, for the top folder.
	Chosen []houlev1.CheckKind
	// Template is for commit messages, and Hooks says whether the repository's own judge them.
	Template string
	Hooks    bool
	// Attributes is the top folder's .gitattributes.
	Attributes string
}

// Read returns a project's settings. The commands that a person chose come before the repository's.
func Read(tree Tree, chosen *houlev1.Commands) (Project, error) {
	file, err := parse(tree)
	if err != nil {
		return Project{}, err
	}
	if chosen != nil {
		file.Commands = Commands{cmp.Or(chosen.Setup, file.Setup), cmp.Or(chosen.Build, file.Build), cmp.Or(chosen.Lint, file.Lint), cmp.Or(chosen.Test, file.Test)}
	}
	project := Project{Copies: file.Copy, Template: file.Commit, Hooks: file.Hooks == nil || *file.Hooks, Attributes: tree.read(".gitattributes")}
	project.Gates, project.Chosen = gatesOf(tree, "", file.Commands)
	if file.Areas == nil {
		// A build or tests that the user wrote for the whole repository need no help from its parts.
		project.Gates = append(project.Gates, slices.DeleteFunc(detectAreas(tree, project.Gates), func(gate *houlev1.Gate) bool {
			return slices.Contains(project.Chosen, gate.Check.Kind) || slices.Contains(project.Chosen, Test)
		})...)
	}
	for _, area := range file.Areas {
		gates, _ := gatesOf(tree.within(area.Dir), area.Dir, area.Commands)
		project.Gates = append(project.Gates, gates...)
	}
	return project, nil
}

func gatesOf(tree Tree, dir string, commands Commands) (gates []*houlev1.Gate, chosen []houlev1.CheckKind) {
	for i, command := range []*string{commands.Setup, commands.Build, commands.Lint, commands.Test} {
		if kind := []houlev1.CheckKind{Setup, Build, Lint, Test}[i]; command != nil {
			chosen = append(chosen, kind)
			gates = add(gates, kind, dir, strings.TrimSpace(*command))
		}
	}
	return append(gates, detect(tree, dir, chosen)...), chosen
}

func add(gates []*houlev1.Gate, kind houlev1.CheckKind, dir, command string) []*houlev1.Gate {
	if command == "" {
		return gates
	}
	return append(gates, &houlev1.Gate{Check: &houlev1.Check{Kind: kind, Dir: dir, Command: command}, State: houlev1.GateState_GATE_STATE_UNTRIED})
}

// Settled returns the kinds that the top folder has, or has turned off. Nothing may replace them during a run.
func Settled(gates []*houlev1.Gate, chosen []houlev1.CheckKind) []houlev1.CheckKind {
	settled := slices.Clone(chosen)
	for _, gate := range gates {
		if gate.Check.Dir == "" {
			settled = append(settled, gate.Check.Kind)
		}
	}
	return settled
}

// Detect returns the gates of the kinds not yet settled that a landed tree implies. It never reads houle.yaml,
// which an agent may have written.
func Detect(tree Tree, settled []houlev1.CheckKind) []*houlev1.Gate { return detect(tree, "", settled) }

// Checks returns the commands of gates. Those that have never passed may fail, unless strict is set.
func Checks(gates []*houlev1.Gate, strict bool) []*houlev1.Check {
	checks := make([]*houlev1.Check, len(gates))
	for i, gate := range gates {
		mayFail := !strict && gate.State != houlev1.GateState_GATE_STATE_REQUIRED
		checks[i] = &houlev1.Check{Kind: gate.Check.Kind, Command: gate.Check.Command, Dir: gate.Check.Dir, MayFail: mayFail}
	}
	return checks
}

// Learn notes how gates fared on a tree that is now the tip. One that has passed is required from then on.
func Learn(gates []*houlev1.Gate, evidence []*houlev1.Evidence) {
	for _, gate := range gates {
		for _, item := range evidence {
			if check := item.Result.Check; check.Command != gate.Check.Command || check.Dir != gate.Check.Dir {
				continue
			}
			gate.Duration = cmp.Or(gate.Duration, item.Result.Duration)
			if item.Result.Passed {
				gate.State = houlev1.GateState_GATE_STATE_REQUIRED
			} else if gate.State == houlev1.GateState_GATE_STATE_UNTRIED {
				gate.State = houlev1.GateState_GATE_STATE_FAILING
			}
		}
	}
}
