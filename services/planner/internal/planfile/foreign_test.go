package planfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

const taskMasterFile = `{"master": {"metadata": {"description": "The shop"}, "tasks": [
 {"id": 1, "title": "Model", "status": "completed", "dependencies": [], "testStrategy": null},
 {"id": "2", "title": "Store", "status": "in-progress", "dependencies": [1, "9"], "details": "Use SQL", "testStrategy": "Round trip",
  "subtasks": [{"id": 2.1, "title": "Tables", "status": "done", "parentId": "undefined"},
               {"id": 2.10, "title": "Queries", "details": "No ORM", "dependencies": [1, "4.1"]}]},
 {"id": 3, "title": "Fax", "status": "cancelled", "dependencies": ["2"]},
 {"id": 4, "title": "Serve", "status": "deferred", "dependencies": [2.10]}]},
 "next": {"tasks": [{"id": 1, "title": "Later"}]}}`

const beadsFile = `{"id":"bd-e","title":"Epic","status":"open","issue_type":"epic"}
{"id":"bd-e.1","title":"First","status":"closed","close_reason":"Shipped","dependencies":[{"depends_on_id":"bd-e","type":"parent-child"}]}
{"id":"bd-x","title":"Gone","status":"tombstone"}

{"id":"bd-2","title":"Second \ud83c","status":"open","comments":[{"id":1,"text":"Mind the cache"}],"dependencies":[{"depends_on_id":"bd-e","type":"parent-child"},{"depends_on_id":"bd-e.1","type":"blocks"},{"depends_on_id":"bd-x","type":"blocks"},{"depends_on_id":"bd-3","type":"related"}]}
{"id":"bd-3","title":"Third","status":"open","dependencies":[{"depends_on_id":"bd-e","type":"blocks"}]}
{"id":"bd-4","title":"Fourth","status":"open","dependencies":[{"depends_on_id":"bd-3","type":"blocks"},{"depends_on_id":"bd-e","type":"parent-child"}]}
{"id":"bd-e","title":"Epic","status":"open","issue_type":"epic"}
`

const specKitFile = "# Tasks: Albums\n- [P] tasks = different files\n```\n- [ ] T001 An example\n```\n" + `## Phase 1: Setup
**Purpose**: Get going
- [ ] T001 Create src/app/ and/or lib
- [X] **T002** [P] Lint
- [x] T003: [S01] [P] Format
<!--
- [ ] T099 Put aside
-->
## Phase 2: Albums
- [ ] T004 [P] [US1] Model in ` + "`src/models/album.py`" + `
  - Has a name
  - [x] Has a date
### Storage
- [ ] **T005 [P] [US1] Store them** in
      the database
- [ ] T005a [P] Index them (depends on T005)
- [ ] T006 Serve them
## Checklist
- [ ] T006 works
- [x] Every contract has a test
`

const kiroFile = `# Implementation Plan
- [x] 1. Set up
  - Make folders
  - _Requirements: 3.1, 6.1_
- [-] 2. Sign in
- [x] 2.1 Hash passwords
  - Use a salt
  - [ ]* 2.2 Test it
## 3. Later
- [ ] 3.1 Polish
`

const checklistFile = "Before Friday:\n\n*\u00a0[x]\u00a0" + `Buy milk
* [ ] Write the CSV encoder today
    * [x] Quote commas
    * [ ] Quote quotes
1. [ ] Write the CSV encoder tests
- [x](http://example.com) is a link
- [ ]
`

// summary gives a line for each task: its key, status, needs, title, and the first letter of each step's status.
func summary(p *plan.Plan) string {
	var out strings.Builder
	for _, task := range p.Tasks {
		fmt.Fprintf(&out, "\n%s %s %v %s", task.Key, houlev1.Word(task.Status), task.Needs, task.Title)
		for _, step := range task.Steps {
			fmt.Fprintf(&out, " | %.1s %s", houlev1.Word(step.Progress.Status), strings.Join(strings.Fields(step.Do), " "))
		}
	}
	return out.String()
}

func TestOtherToolsFilesAreRecognisedAndRead(t *testing.T) {
	for _, test := range []struct {
		content, tasks string
		// kept is text that must be somewhere in the plan or its warnings.
		kept []string
	}{
		{taskMasterFile, `
1 done [] Model
2 pending [1] Store | d Tables | p Queries Details: No ORM Depends on: 4.1
3 skipped [2] Fax
4 pending [2] Serve`, []string{"The shop", `Task 4 is "deferred" in the file`, "Details: Use SQL", "Test strategy: Round trip", "f:3: Task 2 depends on 9, which is not in the file", "--tag: master, next"}},
		{beadsFile, `
bd-e pending [bd-e.1 bd-2] Epic
bd-e.1 done [] First
bd-2 pending [bd-e.1] Second �
bd-3 pending [bd-e] Third
bd-4 pending [bd-3] Fourth`, []string{"Close reason: Shipped", "Mind the cache", "Related: bd-3", "1 deleted issue: bd-x", "bd-e does not wait for bd-4", "readOnly: true"}},
		{`{"id":"a","title":"First"}
{"id":"b","title":"Later","issue_type":"epic","dependencies":[{"depends_on_id":"a","type":"blocks"}]}
{"id":"c","title":"Child","dependencies":[{"depends_on_id":"b","type":"parent-child"}]}
{"id":"d","title":"Last","dependencies":[{"depends_on_id":"b","type":"waits-for"},{"depends_on_id":"c","type":"blocked-by"}]}`, `
a pending [] First
b pending [a c] Later
c pending [] Child
d pending [b c] Last`, []string{"f:2: Task b waits for a, but its children (c)", "Waits-for: b"}},
		{specKitFile, `
T001 pending [] Create src/app/ and/or lib
T002 done [T001] Lint
T003 done [T001] [S01] Format
T004 pending [T002 T003 T001] Model in ` + "`src/models/album.py`" + ` | d Has a date
T005 pending [T002 T003 T001] Store them in the database
T005a pending [T002 T003 T001 T005] Index them (depends on T005)
T006 pending [T004 T005 T005a] Serve them`, []string{"title: Albums", "Get going", "Has a name", "User story: US1", "Phase 2: Albums › Storage", "files: [src/app/]", "files: [src/models/album.py]", "Every contract", "lines 24, 25"}},
		{"## Phase 1\n### T001 [P] Write it ✅\nAll of it.\n#### Notes\n- one\n### T002: Test it\n- [x] Unit\n### T003 Ship it\n- [ ] Tag\n## Checks\n- [ ] T001 is green\n", `
T001 done [] Write it ✅
T002 done [T001] Test it | d Unit
T003 pending [T002] Ship it | p Tag`, []string{"All of it.", "- one", "T001 is green"}},
		{kiroFile, `
1 done [] Set up | d Make folders
2 pending [1] Sign in | d 2.1 Hash passwords - Use a salt | p 2.2 Test it
3.1 pending [2] Polish`, []string{"_Requirements: 3.1, 6.1_", "optional: true", "Section: 3. Later"}},
		{"- [x] ~~T001 [P] Poll~~ **Cut**: hooks do it\n- [ ] ~~T002~~ dropped\n- [ ] T003 ~~Fax~~\n- [ ] ~~T004 Old~~\n- [ ] T004 ~~Redis~~ Postgres\n" +
			"- [-] T005 Show web/app/(shop)/[id]/page.tsx and src/routes/+page.svelte\n", `
T001 done [] Poll **Cut**: hooks do it
T002 skipped [T001] dropped
T003 skipped [T002] ~~Fax~~
T004 pending [T003] ~~Redis~~ Postgres
T005 pending [T004] Show web/app/(shop)/[id]/page.tsx and src/routes/+page.svelte`, []string{"~~T004 Old~~", "f:6: Task T005 is marked [-]", "(shop)/[id]/page.tsx', src/routes/+page.svelte]"}},
		{"#### TASK-001: Parse\n- [x] Empty input\n#### TASK-002: Print\n- [ ] Wide lines\n", `
TASK-001 done [] Parse | d Empty input
TASK-002 pending [TASK-001] Print | p Wide lines`, nil},
		{"# Export\n### Task 1: Encode\n**Files:** `a/b.go`\n- [ ] **Step 1: Test it**\n\n```go\nfunc TestIt() {}\n```\n- [ ] **Step 2: Write it**\n### Task 2: Serve\nOver HTTP.\n", `
1 pending [] Encode | p **Step 1: Test it** ` + "```go func TestIt() {} ```" + ` | p **Step 2: Write it**
2 pending [1] Serve`, []string{"files: [a/b.go]", "Over HTTP."}},
		{checklistFile, `
buy-milk done [] Buy milk
write-the-csv-encoder pending [buy-milk] Write the CSV encoder today | d Quote commas | p Quote quotes
write-the-csv-encoder-2 pending [write-the-csv-encoder] Write the CSV encoder tests`, []string{"Before Friday:", "is a link"}},
	} {
		got := read(t, "f", test.content)
		if summary(got) != test.tasks {
			t.Errorf("got %s\nwant %s", summary(got), test.tasks)
		}
		all, _ := Write(got, houlev1.PlanFormat_PLAN_FORMAT_YAML)
		all += strings.Join(got.Notices, "\n")
		for _, phrase := range test.kept {
			if !strings.Contains(all, phrase) {
				t.Errorf("%q is missing from:\n%s", phrase, all)
			}
		}
	}
}

func TestTaskMasterTagsAreChosenOrNamed(t *testing.T) {
	next, tag, err := Read("f", []byte(taskMasterFile), "next")
	if err != nil || tag != "next" || summary(next) != "\n1 pending [] Later" {
		t.Errorf("got %v, %q, %v", next, tag, err)
	}
	if legacy := read(t, "f", `{"tasks": [{"id": 7, "title": "Old"}]}`); summary(legacy) != "\n7 pending [] Old" {
		t.Errorf("got %s", summary(legacy))
	}
}

func TestUnsoundFilesOfOtherToolsAreRefusedWithThePlace(t *testing.T) {
	for _, test := range []struct{ content, tag, want string }{
		{taskMasterFile, "nxt", `f: There is no tag "nxt". Choose one of master, next.`},
		{strings.Replace(taskMasterFile, "master", "old", 1), "", "Choose one with --tag: old, next."},
		{strings.Replace(taskMasterFile, `"dependencies": []`, `"dependencies": [3]`, 1), "", "f:2: Tasks wait for each other in a cycle: 1 → 3 → 2 → 1."},
		{beadsFile + `{"id":"bd-3","title":"Other"}`, "", `f:9: Two tasks have the key "bd-3". Give each its own. The first is at line 6.`},
		{beadsFile + `{"id":"bd-5","tit`, "", "f:9: This is not valid JSON"},
		{strings.Replace(specKitFile, "T006 Serve", "T001 Serve", 1), "", `f:22: Two tasks have the key "T001".`},
		{kiroFile, "master", "Only Task Master's files have tags"},
	} {
		if _, _, err := Read("f", []byte(test.content), test.tag); !strings.Contains(rpc.Message(err), test.want) {
			t.Errorf("got %q, want %q", rpc.Message(err), test.want)
		}
	}
}

func TestOnlyCheckpointsAreReadOnly(t *testing.T) {
	for title, want := range map[string]bool{
		"Checkpoint - Ensure all tests pass": true, "Final checkpoint": true, "**Checkpoint 2: the API answers**": true,
		"Checkpoint the model every hour": false, "Checkpoint-based recovery": false, "Add a checkpoint - on disk": false,
	} {
		if got := read(t, "tasks.md", "- [ ] 1. "+title).Tasks[0].ReadOnly; got != want {
			t.Errorf("%q: got %v", title, got)
		}
	}
}

func TestAPlanWithAStockTitleIsNamedAfterItsFeature(t *testing.T) {
	for _, test := range [][3]string{
		{".kiro/specs/albums/tasks.md", "# Implementation Plan", "albums"}, {"openspec/changes/add-tags/tasks.md", "", "add-tags"},
		{"specs/001-albums/tasks.md", "# Tasks: Photo albums", "Photo albums"}, {"docs/tasks.md", "# Tasks", "Tasks"},
	} {
		if got := read(t, test[0], test[1]+"\n- [ ] 1. Start").Head.Title; got != test[2] {
			t.Errorf("%q: got %q", test, got)
		}
	}
}
