package planfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

const clean = `title: Café orders
priority: high
constraints: [No new dependency]
tasks:
  - key: "3.10"
    title: Write it
    files: [a.go, b/]
    readOnly: true
    steps:
      - do: Quote
        check: "true"
      - do: Mention it
  - key: serve
    title: Serve it
    needs: ["3.10"]
`

func read(t testing.TB, name, content string) *plan.Plan {
	t.Helper()
	read, _, err := Read(name, []byte(content), "")
	testbed.Must(t, err)
	return read
}

func whole(p *plan.Plan) *houlev1.Plan {
	message := proto.CloneOf(p.Head)
	message.Tasks = p.Tasks
	return message
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testbed.Must(t, err)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := whole(read(t, "plan.yaml", clean))
	for name, content := range map[string]string{
		"CRLF":            edit("\n", "\r\n"),
		"CR":              edit("\n", "\r"),
		"byte-order mark": "\uFEFF" + clean,
		"UTF-16":          wide,
		"letter case":     edit("high", "HIGH", "readOnly: true", "read_only: Yes", "title", "Title"),
		"bare values":     edit(`"3.10"`, "3.10", `"true"`, "true"),
		"one string":      edit("[No new dependency]", "No new dependency", `["3.10"]`, "3.10", "[a.go, b/]", "a.go, b/", "do: Mention it", "Mention it"),
		"code fence":      "```yaml\n" + clean + "```\n",
		"documents":       "---\n" + clean + "...\n---\n",
		"anchors":         "x-base: &base {title: Other, needs: ['3.10']}\n" + edit(`needs: ["3.10"]`, "<<: *base"),
		"JSON": `{"$schema": "x", "title": "Caf\u00e9 orders", "priority": "high", "constraints": ["No new dependency"], "goal": null, "tasks": [
			{"key": 3.10, "title": "Write it", "files": ["a.go", "b\/"], "readOnly": true, "steps": [{"do": "Quote", "check": "true"}, "Mention it"]},
			{"key": "serve", "title": "Serve it", "needs": [3.10]}]}`,
	} {
		if got := whole(read(t, "", content)); !proto.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestBadFilesNameThePlaceAndTheRemedy(t *testing.T) {
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for want, content := range map[string]string{
		`p:16: Task serve needs "3.11", which is not in the plan. Did you mean "3.10"?`:   edit(`needs: ["3.10"]`, "needs:\n      - 3.11"),
		`p:15: There is no field "need" in a task. Did you mean "needs"?`:                 edit("needs", "need"),
		`p:15: There is no field "depends_on" in a task. Did you mean "needs"?`:           edit("needs", "depends_on"),
		`p:13: Two tasks have the key "3.10". Give each its own. The first is at line 5.`: edit("key: serve", "key: 3.10"),
		`p:7: Tasks wait for each other in a cycle: 3.10 → serve → 3.10.`:                 edit("files: [a.go, b/]", "needs: serve"),
		`p:2: There is no priority "hihg". Did you mean "high"?`:                          edit("high", "hihg"),
		`p:13: "serve it" cannot be a key.`:                                               edit("key: serve", "key: serve it"),
		`p:13: "--force" cannot be a key.`:                                                edit("key: serve", "key: --force"),
		`p:13: Task serve has no title.`:                                                  edit("Serve it", ""),
		`p:5: Task 3.10 names "../a.go"`:                                                  edit("a.go", "../a.go"),
		`p:13: "key" is given twice`:                                                      edit("  - key: serve", "    key: serve"),
		`p:11: YAML drops a "!"`:                                                          edit(`"true"`, "! grep TODO a.go"),
		`p:14: YAML reads "#12" as a comment`:                                             edit("Serve it", "Fix #12"),
		`p:11: "check" takes text here.`:                                                  edit(`"true"`, "[ -f a.go ]"),
		`p:14: This is not valid YAML: mapping values`:                                    edit("Serve it", "Serve: it"),
		`Replace the no-break spaces`:                                                     edit("title: Café", "title:\u00a0Café"),
		`p:1: This is not UTF-8 text.`:                                                    edit("é", "\xe9"),
		`p:17: A second plan starts here.`:                                                clean + "---\n" + clean,
		`p:16: The file has merge conflict markers`:                                       clean + "<<<<<<< HEAD\n=======\n>>>>>>> other\n",
		`p:1: JSON has no comments.`:                                                      "// Mine\n" + `{"title": "x", "tasks": [{"key": "a", "title": "y"}]}`,
		`p:2: JSON has no comments.`:                                                      "{\"title\": \"x\",\n/* Later */ \"tasks\": []}",
		`p:3: This is not valid JSON`:                                                     "{\n\"title\": \"x\",\n\"tasks\": [}",
		`p:1: There is no field "id" in a task. Did you mean "key"?`:                      `{"title": "x", "tasks": [{"id": 1, "title": "y"}]}`,
		`p: The plan is empty.`:                                                           "# to do\n",
		`p: The plan has no tasks.`:                                                       "title: Nothing\ntasks: []",
		`p: The plan has no title.`:                                                       edit("title: Café orders\n", ""),
		`p: A plan holds at most 200000 tasks.`:                                           "tasks:\n" + strings.Repeat("- key: a\n", plan.MaxTasks+1),
		`aliases or nesting go too deep`:                                                  bomb + clean,
	} {
		if _, _, err := Read("p", []byte(content), ""); !strings.Contains(rpc.Message(err), want) {
			t.Errorf("got %q, want %q", rpc.Message(err), want)
		}
	}
}

func TestACommentInJSONIsNamedWhateverTheFileIsCalled(t *testing.T) {
	for _, name := range []string{"", "p.json", "p.yaml", "p.txt"} {
		for _, content := range []string{`/* Mine */ {"title":"x"}`, "// Mine\n{\"title\":\"x\"}", "{ // Mine\n\"title\":\"x\"}", `{"title":"x"} // Mine`} {
			if _, _, err := Read(name, []byte(content), ""); !strings.Contains(rpc.Message(err), ":1: JSON has no comments.") {
				t.Errorf("%q as %q gives %q", content, name, rpc.Message(err))
			}
		}
	}
}

func TestAnyPlanSurvivesExportAndImport(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "語", "🌊", " ", "\n", "\r\n", "\t", ": ", " #1", "! ", "- ", "'", `"`, `\`, ",", "{", "[", "*", "&", "|", "%", "null", "~", "1.10",
		"\x1b", "\u0085", "\u2028", "\uFEFF", "---", "<<", "\n<<<<<<< a\n>>>>>>> b", "\n- [ ] x"})
	prose := rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	word := prose.Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	status := rapid.SampledFrom([]string{"", "done", "skipped"})
	rapid.Check(t, func(r *rapid.T) {
		keys := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"1", "3.10", "null", "no", "bd-a3f", "語", "0x1F", "1e3"}), 1, 4, rapid.ID).Draw(r, "keys")
		var tasks []*houlev1.Task
		for i, key := range keys {
			task := &houlev1.Task{
				Key: key, Title: word.Draw(r, "title"), Description: prose.Draw(r, "description"), Needs: keys[i/2 : i], Agent: prose.Draw(r, "agent"),
				Files: rapid.SliceOfN(word, 0, 2).Draw(r, "files"), ReadOnly: rapid.Bool().Draw(r, "readOnly"),
				Steps: []*houlev1.Step{{
					Do: word.Draw(r, "do"), Check: prose.Draw(r, "check"), Once: rapid.Bool().Draw(r, "once"), Optional: rapid.Bool().Draw(r, "optional"),
					Progress: stepProgress(status.Draw(r, "step")),
				}},
			}
			setStatus(task, status.Draw(r, "status"))
			tasks = append(tasks, task)
		}
		original, err := plan.New(&houlev1.Plan{
			Title: word.Draw(r, "title"), Goal: prose.Draw(r, "goal"), Priority: houlev1.Priority(rapid.IntRange(1, 4).Draw(r, "priority")),
			Constraints: rapid.SliceOfN(prose, 0, 2).Draw(r, "constraints"), Labels: rapid.SliceOfN(prose, 0, 2).Draw(r, "labels"),
		}, tasks)
		if err != nil {
			r.Fatal(err)
		}
		for _, format := range []houlev1.PlanFormat{houlev1.PlanFormat_PLAN_FORMAT_YAML, houlev1.PlanFormat_PLAN_FORMAT_JSON} {
			file, writeErr := Write(original, format)
			again, _, err := Read("", []byte(file), "")
			if writeErr != nil || err != nil || !proto.Equal(whole(again), whole(original)) {
				r.Fatalf("%v, %v:\n%s\nfrom %v", writeErr, err, file, whole(original))
			}
		}
	})
}

func TestMermaidKeepsTitlesAsText(t *testing.T) {
	got, err := Write(read(t, "", `{"title": "x", "tasks": [{"key": "end", "title": "Say \"<b>\"", "status": "done"},
		{"key": "b", "title": "B", "needs": "end"}, {"key": "c", "title": "C", "needs": "b"}]}`), houlev1.PlanFormat_PLAN_FORMAT_MERMAID)
	want := `flowchart LR
  t1["end: Say #34;#60;b#62;#34;"]:::finished
  t2["b: B"]
  t3["c: C"]
  t1 --> t2
  t2 ==> t3
  classDef finished opacity:0.5
`
	if err != nil || got != want {
		t.Errorf("got %s%v", got, err)
	}
}

func TestPublishedSchemaHasTheReadersFields(t *testing.T) {
	type object struct {
		Properties map[string]any
	}
	var schema struct {
		object
		Defs map[string]object `json:"$defs"`
	}
	content, err := os.ReadFile("../../../../docs/plan.schema.json")
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(content, &schema))
	delete(schema.Properties, "$schema")
	for i, fields := range [][]string{planFields, taskFields, stepFields} {
		published := slices.Sorted(maps.Keys([]object{schema.object, schema.Defs["task"], schema.Defs["step"]}[i].Properties))
		if !slices.Equal(published, slices.Sorted(slices.Values(fields))) {
			t.Errorf("the schema has %v, the reader %v", published, fields)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, taskMasterFile, beadsFile, specKitFile, kiroFile, checklistFile, "[{", "- [ ]", "- [x]**", "{}", "a: &a [*a]", "### T1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		first, _, err := Read("", []byte(content), "")
		if err != nil {
			return
		}
		file, err := Write(first, houlev1.PlanFormat_PLAN_FORMAT_YAML)
		testbed.Must(t, err)
		if again := read(t, "", file); !proto.Equal(whole(first), whole(again)) {
			t.Errorf("%v came back as %v", whole(first), whole(again))
		}
	})
}
