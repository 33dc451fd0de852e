package policy

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

func randomPermissions(random *rand.Rand) *houlev1.Permissions {
	verdict := func() houlev1.Verdict { return houlev1.Verdict(random.IntN(4)) }
	paths := func() []string {
		return slices.DeleteFunc([]string{"/data", "/data/inner", "/other"}, func(string) bool { return random.IntN(2) == 0 })
	}
	return &houlev1.Permissions{
		Read: verdict(), Write: verdict(), Delete: verdict(), Shell: verdict(), Tools: map[string]houlev1.Verdict{"note": verdict()},
		ReadPaths: paths(), WritePaths: paths(), DeniedPaths: paths(),
	}
}

func TestADenialWinsAndAskingGainsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 7))
	for range 400 {
		project, own, attended := randomPermissions(random), randomPermissions(random), random.IntN(2) == 0
		compile := func(permissions *houlev1.Permissions) Policy {
			return Compile(permissions, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, Places{Work: []string{"/work"}}, attended)
		}
		asker := compile(Merge(project, own))
		target := compile(Within(Merge(project, randomPermissions(random)), asker.Permissions))
		for _, action := range append(slices.Clone(Actions), Tool) {
			request := Request{Action: action, Tool: "note", Prompted: true, Paths: []string{[]string{"/work/a", "/data/a", "/data/inner/a", "/other/a"}[random.IntN(4)]}}
			verdict, _ := asker.Decide(request)
			for _, source := range []*houlev1.Permissions{project, own} {
				if denied := map[Action]houlev1.Verdict{Read: source.Read, Write: source.Write, Delete: source.Delete, Shell: source.Shell, Tool: source.Tools["note"]}[action] == Deny; denied && verdict != Deny {
					t.Fatalf("%v is %v, though %v denies it", request, verdict, source)
				}
			}
			if through, _ := target.Decide(request); through < verdict && target.Tools["note"] != Ask {
				t.Fatalf("%v is %v for the asker and %v through another:\n%v\n%v", request, verdict, through, asker.Permissions, target.Permissions)
			}
		}
		if asker.Write == Deny && slices.ContainsFunc([]string{"/work/a", "/data/a", "/other/a"}, asker.Files.CanWrite) {
			t.Fatalf("read-only has a writable root: %v", asker.Files)
		}
	}
}

func TestACheckoutOpensItsGitFolderAndNoParent(t *testing.T) {
	repo, apart := testbed.NewRepo(t, nil), sandbox.Resolve(t.TempDir())
	main, in := sandbox.Resolve(repo.Dir), func(name string) string { return filepath.Join(apart, name) }
	repo.Git("worktree", "add", "--quiet", in("linked"))
	repo.Git("init", "--quiet", "--separate-git-dir", in("separate.git"), in("separate"))
	repo.Git("init", "--quiet", "--bare", in("target.git"))
	for _, name := range []string{"symlink", "forged", "forged-common"} {
		testbed.Must(t, os.Mkdir(in(name), 0o755))
	}
	testbed.Must(t, os.Symlink(in("target.git"), in("symlink/.git")))
	testbed.Must(t, os.WriteFile(in("forged/.git"), []byte("gitdir: ..\n"), 0o644))
	testbed.Must(t, os.Mkdir(in("forged-common/.git"), 0o755))
	testbed.Must(t, os.WriteFile(in("forged-common/.git/commondir"), []byte(main+"/.git"), 0o644))

	for top, want := range map[string][]string{
		main: {main}, in("linked"): {in("linked"), main + "/.git"}, in("separate"): {in("separate"), in("separate.git")},
		in("symlink"): {in("symlink"), in("target.git")}, in("forged"): nil, in("forged-common"): nil,
	} {
		if got, err := Checkout(top, nil); !slices.Equal(got, want) {
			t.Errorf("%s opens %v (%v), want %v", top, got, err, want)
		}
	}
	if _, err := Checkout(in("symlink"), []string{in("target.git")}); err == nil || !strings.Contains(err.Error(), "own state") {
		t.Errorf("a link into private state gave %v", err)
	}
}
