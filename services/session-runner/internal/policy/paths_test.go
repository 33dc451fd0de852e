package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// Under an agent's own sandbox, Decide is all that holds its file tools. The kernel judges it here: each request that
// it allows is made, by the path as it is and as a program would tidy it.
func FuzzAPathNeverLeadsPastADenial(f *testing.F) {
	for _, path := range []string{
		"new", "sub/../new", "../secret/key", "to-secret/key", "to-secret/../outside/new", "dangling", "to-dangling", "loop/x", "..", "deep/../../secret/key",
		"missing/../../outside/new", "/sub/./deeper//new",
	} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, named string) {
		if strings.Count(named, "..") > 4 || strings.Contains(named, "\x00") {
			return
		}
		root := filepath.Join(sandbox.Resolve(t.TempDir()), "1/2/3/4") // so that no path climbs out of the test's folder
		in := func(name string) string { return filepath.Join(root, name) }
		for _, folder := range []string{"work/sub/deeper", "secret", "outside"} {
			testbed.Must(t, os.MkdirAll(in(folder), 0o700))
		}
		testbed.Must(t, os.WriteFile(in("secret/key"), []byte("hidden"), 0o600))
		for link, target := range map[string]string{"to-secret": "../secret", "dangling": in("outside/new"), "to-dangling": "dangling", "loop": "loop", "deep": "sub/deeper"} {
			testbed.Must(t, os.Symlink(target, in("work/"+link)))
		}
		rules := Compile(&houlev1.Permissions{DeniedPaths: []string{in("secret")}}, houlev1.Confinement_CONFINEMENT_AGENT, Places{Work: []string{in("work")}}, false)
		path := in("work") + "/" + named
		allows := func(action Action) bool {
			verdict, _ := rules.Decide(Request{Action: action, Paths: []string{path}})
			return verdict == Allow
		}
		reads, writes := allows(Read), allows(Write)
		if !strings.ContainsAny(named, "./-") && named != "dangling" && len(named) < 200 && (!reads || !writes) {
			t.Errorf("%q lies in the workspace, and is denied", named)
		}
		for _, used := range []string{path, filepath.Clean(path)} {
			if reached, err := filepath.EvalSymlinks(used); reads && err == nil && (sandbox.Within(in("secret"), reached) || sandbox.Within(reached, in("secret"))) {
				t.Errorf("reading or searching %s reaches the secret", used)
			}
			if writes && os.WriteFile(used, nil, 0o600) == nil {
				if reached, _ := filepath.EvalSymlinks(used); !sandbox.Within(in("work"), reached) {
					t.Errorf("writing %s reached %s", used, reached)
				}
			}
		}
	})
}

func FuzzExplainOffersOnlyAGrantThatIsSafeToPaste(f *testing.F) {
	f.Add("mkdir: cannot create directory ‘/opt/it's here’: Permission denied")
	f.Add("EACCES: open '/private/token'\n\xff")
	f.Add("dial unix:///run/a$(x).sock: permission denied")
	rules := Compile(&houlev1.Permissions{}, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, Places{Work: []string{"/work"}, Private: []string{"/private"}}, false)
	f.Fuzz(func(t *testing.T, output string) {
		advice := rules.Explain(output)
		_, quoted, offered := strings.Cut(advice[strings.LastIndex(advice, "To allow it: ")+1:], " '")
		if !offered || !strings.Contains(advice, "may have denied") {
			return
		}
		path := strings.ReplaceAll(strings.TrimSuffix(quoted, "'"), `'\''`, "")
		if strings.ContainsAny(path, "'\n") || sandbox.Within("/private", path) {
			t.Errorf("it advises: %s", advice)
		}
	})
}
