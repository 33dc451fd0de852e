package memory_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	gotcha    = houlev1.NoteKind_NOTE_KIND_GOTCHA
	guideline = houlev1.NoteKind_NOTE_KIND_GUIDELINE
	decision  = houlev1.NoteKind_NOTE_KIND_DECISION
	day       = 24 * time.Hour
)

// project is one project of a running memory service. The test stands in for the executor.
type project struct {
	houlev1.MemoryServiceClient
	t    testing.TB
	ctx  context.Context
	id   string
	env  service.Env
	stop func()
	repo testbed.Repo
}

func newProject(t testing.TB) *project { return newProjectWith(t, memory.Config{}) }

func newProjectWith(t testing.TB, config memory.Config) *project {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	p := &project{t: t, id: ids.New("project"), env: testbed.Env(t)}
	p.ctx = rpc.WithCaller(t.Context(), &houlev1.Caller{Name: "owner", Role: houlev1.Role_ROLE_ADMIN})
	return p.replica(config)
}

// replica starts another process of the service on the same database.
func (p project) replica(config memory.Config) *project {
	conn, stop := testbed.Start(p.t, p.env, func(ctx context.Context, env service.Env) error { return memory.Run(ctx, env, config) })
	p.MemoryServiceClient, p.stop = houlev1.NewMemoryServiceClient(conn), stop
	return &p
}

// another is a second project of the same service.
func (p project) another() *project {
	p.id = ids.New("project")
	return &p
}

// agent acts as the agent of a task.
func (p project) agent(runID, planID, taskKey string) *project {
	p.ctx = rpc.WithCaller(p.ctx, &houlev1.Caller{Name: "coder", Agent: true, ProjectId: p.id, RunId: runID, PlanId: planID, TaskKey: taskKey})
	return &p
}

// ok unwraps a call that must succeed. A panic, unlike t.Fatal, needs no t beside the call's two results.
func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// hear publishes an event and waits until memory has dealt with it.
func (p *project) hear(event *houlev1.Event) *houlev1.Event {
	p.t.Helper()
	if event.ProjectId = p.id; event.At == nil {
		event.At = timestamppb.Now()
	}
	message := event.ProtoReflect()
	subject := fmt.Sprint("houle.events.", p.id, ".", message.WhichOneof(message.Descriptor().Oneofs().ByName("kind")).Name())
	sent := ok(p.env.Bus.Publish(p.ctx, subject, ok(proto.Marshal(event))))
	testbed.Eventually(p.t, "memory has handled "+subject, func() bool {
		consumer, err := p.env.Bus.Consumer(p.ctx, sent.Stream, "memory")
		return err == nil && consumer.CachedInfo().AckFloor.Stream >= sent.Sequence
	})
	return event
}

// register gives the project a repository, which serves as its hub.
func (p *project) register(files testbed.Files) {
	p.repo = testbed.NewRepo(p.t, files)
	p.sync()
}

func (p *project) sync() *houlev1.MemoryStatus {
	p.t.Helper()
	p.hear(&houlev1.Event{Kind: &houlev1.Event_ProjectSynced{ProjectSynced: &houlev1.ProjectSynced{
		Hub: p.repo.Dir, Commit: p.repo.Git("rev-parse", "HEAD"), DefaultCommit: p.repo.Git("rev-parse", "main"),
	}}})
	return p.settle()
}

func (p *project) commit(message string, files testbed.Files) {
	p.t.Helper()
	p.repo.Commit(message, files)
	if problems := p.sync().Problems; len(problems) > 0 {
		p.t.Fatal(problems)
	}
}

func (p *project) status() *houlev1.MemoryStatus {
	return ok(p.GetMemoryStatus(p.ctx, &houlev1.GetMemoryStatusRequest{ProjectId: p.id}))
}

func (p *project) settle() (status *houlev1.MemoryStatus) {
	p.t.Helper()
	// Embedding thousands of notes outlasts one wait, so only a lack of progress ends it.
	for !status.GetSettled() {
		embedded := status.GetEmbedded()
		testbed.Eventually(p.t, "indexing moves on", func() bool {
			status = p.status()
			return status.Settled || status.Embedded > embedded+500
		})
	}
	return status
}

// land commits files on the current branch as a task of a run, and tells memory.
func (p *project) land(task *houlev1.TaskLanded, files testbed.Files) *houlev1.Event {
	p.t.Helper()
	task.Hub, task.Message = p.repo.Dir, task.Title+"\n\nHoule-Task: "+task.TaskKey
	task.Commit = p.repo.Commit(task.Message, files)
	task.Files = strings.Fields(p.repo.Git("show", "--name-only", "--format=", task.Commit))
	return p.hear(&houlev1.Event{Kind: &houlev1.Event_TaskLanded{TaskLanded: task}})
}

func (p *project) add(note *houlev1.Note) *houlev1.Note {
	return ok(p.CreateNote(p.ctx, &houlev1.CreateNoteRequest{ProjectId: p.id, Note: note}))
}

func (p *project) note(name string) *houlev1.Note {
	return ok(p.GetNote(p.ctx, &houlev1.GetNoteRequest{ProjectId: p.id, NoteId: name}))
}

func (p *project) review(name string, verdict houlev1.NoteVerdict) *houlev1.Note {
	return ok(p.ReviewNote(p.ctx, &houlev1.ReviewNoteRequest{ProjectId: p.id, NoteId: name, Verdict: verdict}))
}

func (p *project) link(a, b string, weight float64) {
	ok(p.LinkNote(p.ctx, &houlev1.LinkNoteRequest{ProjectId: p.id, NoteId: a, Weight: weight, Target: &houlev1.LinkNoteRequest_OtherNoteId{OtherNoteId: b}}))
}

// line is a note as a file of them has it.
type line struct {
	Key        string    `json:"key"`
	Kind       string    `json:"kind"`
	Title      string    `json:"title"`
	Text       string    `json:"text"`
	Files      []string  `json:"files"`
	Importance string    `json:"importance,omitempty"`
	CreatedAt  time.Time `json:"createdAt,omitzero"`
}

func ago(d time.Duration) time.Time { return time.Now().Add(-d) }

func jsonLines(lines ...line) string {
	var out strings.Builder
	for _, l := range lines {
		out.WriteString(string(ok(json.Marshal(l))) + "\n")
	}
	return out.String()
}

func (p *project) tryImport(content string) (*houlev1.ImportNotesResponse, error) {
	return p.ImportNotes(p.ctx, &houlev1.ImportNotesRequest{ProjectId: p.id, Content: []byte(content), FileName: "notes.jsonl"})
}

func (p *project) store(lines ...line) { ok(p.tryImport(jsonLines(lines...))) }

func (p *project) export() (all string) {
	for token, first := "", true; first || token != ""; first = false {
		page := ok(p.ExportNotes(p.ctx, &houlev1.ExportNotesRequest{ProjectId: p.id, PageToken: token}))
		all, token = all+page.Lines, page.NextPageToken
	}
	return all
}

func (p *project) ask(request *houlev1.RecallRequest) []*houlev1.RecallHit {
	request.ProjectId = p.id
	return ok(p.Recall(p.ctx, request)).Hits
}

func (p *project) recall(text string, files ...string) []*houlev1.RecallHit {
	return p.ask(&houlev1.RecallRequest{Text: text, Files: files})
}

func (p *project) brief(request *houlev1.ComposeContextRequest) *houlev1.ComposeContextResponse {
	if request.ProjectId = p.id; p.repo.Dir != "" && request.Commit == "" {
		request.Hub, request.Commit = p.repo.Dir, p.repo.Git("rev-parse", "HEAD")
	}
	return ok(p.ComposeContext(p.ctx, request))
}

func keys(hits []*houlev1.RecallHit) (found []string) {
	for _, hit := range hits {
		found = append(found, hit.Key)
	}
	return found
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func same(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// reads checks that a text has each phrase, in order, and none of those that start with "!".
func reads(t testing.TB, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		if absent, negated := strings.CutPrefix(phrase, "!"); negated {
			if strings.Contains(text, absent) {
				t.Errorf("%q should not be in:\n%s", absent, text)
			}
		} else if _, after, found := strings.Cut(rest, phrase); found {
			rest = after
		} else {
			t.Errorf("%q is missing, or out of order, in:\n%s", phrase, text)
		}
	}
}

func refused(t testing.TB, err error, code codes.Code, phrases ...string) {
	t.Helper()
	equal(t, "the code of "+rpc.Message(err), status.Code(err), code)
	reads(t, rpc.Message(err), phrases...)
}
