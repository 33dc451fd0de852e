package planfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

type writtenPlan struct {
	Title       prose         `json:"title" yaml:"title"`
	Goal        prose         `json:"goal,omitempty" yaml:"goal,omitempty"`
	Priority    string        `json:"priority" yaml:"priority"`
	Constraints []prose       `json:"constraints,omitempty" yaml:"constraints,omitempty"`
	Labels      []prose       `json:"labels,omitempty" yaml:"labels,omitempty,flow"`
	Tasks       []writtenTask `json:"tasks" yaml:"tasks"`
}

type writtenTask struct {
	Key         string        `json:"key" yaml:"key"`
	Title       prose         `json:"title" yaml:"title"`
	Status      string        `json:"status,omitempty" yaml:"status,omitempty"`
	Description prose         `json:"description,omitempty" yaml:"description,omitempty"`
	Needs       []string      `json:"needs,omitempty" yaml:"needs,omitempty,flow"`
	Files       []prose       `json:"files,omitempty" yaml:"files,omitempty,flow"`
	ReadOnly    bool          `json:"readOnly,omitempty" yaml:"readOnly,omitempty"`
	Agent       prose         `json:"agent,omitempty" yaml:"agent,omitempty"`
	Steps       []writtenStep `json:"steps,omitempty" yaml:"steps,omitempty"`
}

type writtenStep struct {
	Do       prose  `json:"do" yaml:"do"`
	Check    prose  `json:"check,omitempty" yaml:"check,omitempty"`
	Once     bool   `json:"once,omitempty" yaml:"once,omitempty"`
	Optional bool   `json:"optional,omitempty" yaml:"optional,omitempty"`
	Status   string `json:"status,omitempty" yaml:"status,omitempty"`
}

// prose is text from a person or an agent.
type prose string

// MarshalYAML escapes what a terminal would obey, and the line breaks that YAML would read back as others.
func (p prose) MarshalYAML() (any, error) {
	if s := string(p); text.Printable(s) != s || strings.ContainsAny(s, "\u2028\u2029") {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s}, nil
	}
	return string(p), nil
}

// Write returns a plan as a file. Reading a YAML or JSON one gives the same plan, with the same tasks finished.
func Write(p *plan.Plan, format houlev1.PlanFormat) (string, error) {
	var out strings.Builder
	switch format {
	case houlev1.PlanFormat_PLAN_FORMAT_MERMAID:
		return mermaid(p), nil
	case houlev1.PlanFormat_PLAN_FORMAT_JSON:
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(written(p))
		return out.String(), err
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(written(p))
	return out.String(), err
}

func written(p *plan.Plan) writtenPlan {
	out := writtenPlan{
		Title: prose(p.Head.Title), Goal: prose(p.Head.Goal), Priority: houlev1.Word(p.Head.Priority),
		Constraints: proses(p.Head.Constraints), Labels: proses(p.Head.Labels), Tasks: make([]writtenTask, len(p.Tasks)),
	}
	for i, task := range p.Tasks {
		entry := writtenTask{
			Key: task.Key, Title: prose(task.Title), Description: prose(task.Description), Needs: task.Needs,
			Files: proses(task.Files), ReadOnly: task.ReadOnly, Agent: prose(task.Agent),
		}
		if task.Status.Finished() {
			entry.Status = houlev1.Word(task.Status)
		}
		for _, step := range task.Steps {
			line := writtenStep{Do: prose(step.Do), Check: prose(step.Check), Once: step.Once, Optional: step.Optional}
			// What an attempt that never landed did to a step is not part of the plan.
			lasting := task.Status.Finished() || step.Progress.GetBasis() == houlev1.StepBasis_STEP_BASIS_IMPORTED
			if status := houlev1.Word(step.Progress.GetStatus()); lasting && status != entry.Status && step.Progress.GetStatus() > houlev1.StepStatus_STEP_STATUS_PENDING {
				line.Status = status
			}
			entry.Steps = append(entry.Steps, line)
		}
		out.Tasks[i] = entry
	}
	return out
}

func proses(texts []string) (out []prose) {
	for _, s := range texts {
		out = append(out, prose(s))
	}
	return out
}

// mermaid draws the graph. Nodes are named by their place, since a key such as "end" means something to Mermaid.
func mermaid(p *plan.Plan) string {
	var out strings.Builder
	escape := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;", "$", "#36;")
	out.WriteString("flowchart LR\n")
	for place, task := range p.Tasks {
		class := ""
		if task.Status.Finished() {
			class = ":::finished"
		}
		fmt.Fprintf(&out, "  t%d[\"%s: %s\"]%s\n", place+1, task.Key, escape.Replace(text.Head(text.Line(task.Title), 80)), class)
	}
	before := map[string]string{} // on the critical path
	for i, path := 1, p.Layout().CriticalPath; i < len(path); i++ {
		before[path[i]] = path[i-1]
	}
	for place, task := range p.Tasks {
		for _, need := range task.Needs {
			from, _ := p.Place(need)
			arrow := "-->"
			if before[task.Key] == need {
				arrow = "==>"
			}
			fmt.Fprintf(&out, "  t%d %s t%d\n", from+1, arrow, place+1)
		}
	}
	out.WriteString("  classDef finished opacity:0.5\n")
	return out.String()
}
