//go:build full

package planfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/graph"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

const shared = "../../../../../shared"

// counts are an entry of expected.json, which was computed without Houle.
type counts struct {
	Tasks, Edges, Subtasks, Tombstones int
	WaveSizes                          []int    `json:"wave_sizes"`
	DuplicateIDs                       []string `json:"duplicate_ids"`
	WithID                             int      `json:"with_id"`
	Cycles                             [][]string
	Tags                               map[string]counts
}

func TestPublicPlansImportWithTheirOwnCounts(t *testing.T) {
	if _, err := os.Stat(shared); err != nil {
		t.Skip("there is no shared data")
	}
	var expected struct{ Files map[string]counts }
	testbed.Must(t, json.Unmarshal(publicFile(t, "expected.json"), &expected))
	if len(expected.Files) < 22 {
		t.Fatalf("expected.json lists only %d files", len(expected.Files))
	}
	for name, want := range expected.Files {
		if want.Tags == nil {
			want.Tags = map[string]counts{"": want}
		}
		for tag, want := range want.Tags {
			t.Run(name+"#"+tag, func(t *testing.T) {
				content := publicFile(t, name)
				got, _, err := Read("", content, strings.TrimSuffix(tag, "(legacy)"))
				if len(want.Cycles) > 0 || len(want.DuplicateIDs) > 0 {
					if !regexp.MustCompile(`^the plan:\d+: .*(cycle: 3 → 4 → 3|conflict markers|key "T052")`).MatchString(rpc.Message(err)) {
						t.Errorf("got %v", err)
					}
					return
				}
				testbed.Must(t, err)
				checkCounts(t, filepath.Dir(name), content, got, want)
				checkNothingDropped(t, filepath.Ext(name), content, tag, got)
				file, err := Write(got, houlev1.PlanFormat_PLAN_FORMAT_YAML)
				if err != nil || !proto.Equal(whole(read(t, "", file)), whole(got)) {
					t.Errorf("it does not survive export and import: %v", err)
				}
			})
		}
	}
}

func publicFile(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join(shared, "data/plans", name))
	testbed.Must(t, err)
	return content
}

func checkCounts(t *testing.T, format string, content []byte, got *plan.Plan, want counts) {
	steps, numbered := 0, 0
	for _, task := range got.Tasks {
		for _, step := range task.Steps {
			if steps++; strings.HasPrefix(step.Do, task.Key+".") {
				numbered++
			}
		}
	}
	var have, wanted any
	switch format {
	case "taskmaster":
		have, wanted = fmt.Sprint(len(got.Tasks), steps, shape(got, nil)), fmt.Sprint(want.Tasks, want.Subtasks, fmt.Sprint(want.Edges, want.WaveSizes))
	case "beads":
		have, wanted = len(got.Tasks), want.Tasks-want.Tombstones
		blocks := checkBeadsLinks(t, content, got)
		if want.Tombstones == 0 { // the expected graph has deleted issues, and no parent links
			have, wanted = fmt.Sprint(have, shape(got, blocks)), fmt.Sprint(wanted, fmt.Sprint(want.Edges, want.WaveSizes))
		}
	case "kiro":
		have, wanted = len(got.Tasks)+numbered, want.WithID
	default:
		have, wanted = len(got.Tasks), max(want.WithID, strings.Count(string(content), "\n### T0"))
	}
	if have != wanted {
		t.Errorf("got %v, want %v", have, wanted)
	}
}

// shape returns the number of edges and the size of each wave, over the links given or else all.
func shape(p *plan.Plan, only map[link]bool) string {
	edges := 0
	var sizes []int
	for _, wave := range graph.Of(p.Tasks, (*houlev1.Task).GetKey, func(task *houlev1.Task) []string {
		needs := slices.DeleteFunc(slices.Clone(task.Needs), func(need string) bool { return only != nil && !only[link{task.Key, need}] })
		edges += len(needs)
		return needs
	}).Levels() {
		sizes = append(sizes, make([]int, max(0, wave-len(sizes)))...)
		sizes[wave-1]++
	}
	return fmt.Sprint(edges, sizes)
}

func checkBeadsLinks(t *testing.T, content []byte, got *plan.Plan) map[link]bool {
	blocks, all := map[link]bool{}, map[link]bool{}
	for line := range strings.Lines(string(content)) {
		var issue struct {
			ID, Status   string
			Dependencies []struct {
				Other string `json:"depends_on_id"`
				Type  string
			}
		}
		testbed.Must(t, json.Unmarshal([]byte(line), &issue))
		task, _ := got.Task(issue.ID)
		if task.GetStatus().Finished() != (issue.Status == "closed") {
			t.Errorf("%s is %s, and came in as %v", issue.ID, issue.Status, task.GetStatus())
		}
		for _, dependency := range issue.Dependencies {
			if _, exists := got.Place(dependency.Other); task != nil && exists && dependency.Type == "blocks" {
				blocks[link{issue.ID, dependency.Other}], all[link{issue.ID, dependency.Other}] = true, true
			} else if task != nil && exists && dependency.Type == "parent-child" {
				all[link{dependency.Other, issue.ID}] = true
			}
		}
	}
	if have, wanted := shape(got, nil), shape(got, all); have != wanted || !strings.HasPrefix(have, fmt.Sprint(len(all), " ")) {
		t.Errorf("got %s, want the %d links of the file", have, len(all))
	}
	return blocks
}

// checkNothingDropped looks in the plan for each phrase of a JSON file, and each word of a Markdown one.
func checkNothingDropped(t *testing.T, extension string, content []byte, tag string, got *plan.Plan) {
	parts := []string{"Tasks", got.Head.Title, got.Head.Goal}
	for _, task := range got.Tasks {
		parts = append(parts, task.Key, task.Title, task.Description)
		for _, step := range task.Steps {
			parts = append(parts, step.Do)
		}
	}
	kept := strings.Join(parts, "\n")
	var texts []string
	var collect func(any)
	collect = func(value any) {
		switch value := value.(type) {
		case string:
			if strings.Contains(value, " ") {
				texts = append(texts, strings.TrimSpace(value))
			}
		case []any:
			for _, item := range value {
				collect(item)
			}
		case map[string]any:
			for name, item := range value {
				if otherTag := value[tag] != nil && name != tag; !otherTag && value["status"] != "tombstone" && name != "dependencies" {
					collect(item)
				}
			}
		}
	}
	if extension == ".md" {
		texts = regexp.MustCompile(`[\pL\d]{2,}`).FindAllString(string(content), -1)
	}
	for decoder := json.NewDecoder(strings.NewReader(string(content))); extension != ".md" && decoder.More(); {
		var document any
		testbed.Must(t, decoder.Decode(&document))
		collect(document)
	}
	for _, phrase := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		if !strings.Contains(kept, phrase) {
			t.Errorf("%q was dropped", phrase)
		}
	}
}
