package workspace

import (
	"os"
	"os/exec"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == supervisor.Word && supervisor.Main() == nil {
		return
	}
	os.Exit(m.Run())
}

// A crash may come between a save and its hand-over, and the next start then saves again.
func TestSavingAgainAfterACrashFindsTheSameWork(t *testing.T) {
	for _, session := range []string{
		"echo new > new", "rm old", "git init -q nested; echo inner > nested/file",
		"echo new > new; git add -A; git commit -qm New", "echo new > new; git add -A; git commit -qm New; echo more > more",
	} {
		hub, root := testbed.NewRepo(t, testbed.Files{"old": "old"}), t.TempDir()
		supervisors := supervisor.NewPool(root)
		t.Cleanup(supervisors.Close)
		pools, _ := Open(root, supervisors, nil)
		held := pools.Take("project", Agents, "")
		testbed.Must(t, held.Reset(t.Context(), &houlev1.WorkspaceSpec{Hub: hub.Dir, Commit: hub.Git("rev-parse", "HEAD")}))
		testbed.Must(t, held.BeginSession("job", "lease"))
		agent := exec.Command("sh", "-ec", session)
		agent.Dir = held.Dir
		testbed.Must(t, agent.Run())

		var trees [2]string
		for i := range trees {
			work, err := held.Save(t.Context())
			testbed.Must(t, err)
			if trees[i], err = held.git(t.Context(), held.withJobObjects(), "rev-parse", work.Commit+"^{tree}"); err != nil {
				t.Fatalf("%s: save %d found %v", session, i+1, work)
			}
			_, unsaved := Open(root, supervisors, nil)
			held = unsaved[0]
		}
		if trees[0] != trees[1] {
			t.Errorf("%s: saved %s, then %s", session, trees[0], trees[1])
		}
	}
}
