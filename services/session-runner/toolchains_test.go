//go:build full

package sessionrunner_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
)

// Each build writes its toolchain's caches, which lie outside the workspace unless they are redirected.
func TestToolchainsBuildConfinedAndUnconfigured(t *testing.T) {
	builds := map[string]string{
		"go":      `cd go && go mod init example.com/a && go install . && "$GOBIN/a"`,
		"npm":     `cd npm && npm pack --silent ./dep && npm install --offline --no-audit ./dep-1.0.0.tgz && node -e 'require("dep")'`,
		"python3": `python3 -m venv .venv && (cd pip && python3 -m zipfile -c ../dep-1-py3-none-any.whl *) && .venv/bin/pip install --no-index *.whl && .venv/bin/python -c 'import dep'`,
		"cargo":   `cargo new --vcs none a && cd a && echo 'fn main() { println!("built"); }' >src/main.rs && cargo run --offline`,
	}
	r := newRig(t, testbed.Files{
		"go/main.go": `package main; func main() { println("built") }`, "npm/package.json": "{}",
		"npm/dep/package.json": `{"name": "dep", "version": "1.0.0"}`, "npm/dep/index.js": `console.log("built")`,
		"pip/dep.py": `print("built")`, "pip/dep-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
		"pip/dep-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n", "pip/dep-1.dist-info/RECORD": "",
	}, func(r *rig) {
		// Only commands run here, so the machine's own PATH can start no agent. Version managers must find their files.
		home, _ := os.UserHomeDir()
		r.shell["PATH"], r.shell["RUSTUP_HOME"], r.shell["PYENV_ROOT"] = os.Getenv("PATH"), filepath.Join(home, ".rustup"), filepath.Join(home, ".pyenv")
	})
	for program, build := range builds {
		if _, missing := exec.LookPath(program); missing != nil {
			t.Logf("%s is not installed, so its build is not tried.", program)
		} else if output := r.wantPass(build); !strings.Contains(output, "built") {
			t.Errorf("%s built nothing:\n%s", program, output)
		}
	}
	if written, _ := os.ReadDir(r.home); len(written) > 0 {
		t.Errorf("the builds wrote %v in the user's home", written)
	}
}
