//go:build release && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
)

func TestEachWayToInstallRunsTheDemoForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	// Not the test's own folder, which no other user can enter.
	dir, err := os.MkdirTemp("", "houle-packages-")
	testbed.Must(t, err)
	defer exec.Command("sh", "-c", `chmod -R u+w "$0"; rm -rf "$0"`, dir).Run() //nolint:errcheck // Go makes its module cache read-only
	testbed.Must(t, os.Chmod(dir, 0o777))
	shell := func(script string, adjust func(*exec.Cmd)) string {
		t.Helper()
		command := exec.Command("sh", "-ec", script, dir)
		adjust(command)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	// With no flags of its own, the build reuses what the other tests have compiled.
	described := shell(`GOFLAGS=$(go env GOFLAGS) ../scripts/package "$0/dist"; ../scripts/install "$0/installed"; cd "$0"
		(cd dist && sha256sum --check SHA256SUMS); mkdir archive; tar -xzf dist/*.tar.gz -C archive --strip-components=1
		dpkg-deb --extract dist/*.deb deb; dpkg-deb --field dist/*.deb`, func(*exec.Cmd) {})
	mentions(t, described, "Package: houle", "Recommends: postgresql")

	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	testbed.Must(t, err)
	for _, prefix := range []string{"archive", "deb/usr", "installed"} {
		output := shell(`trap 'houle down' EXIT; id -u; houle --version; houle demo; houle __complete ru; cat `+prefix+`/share/bash-completion/completions/houle`, func(command *exec.Cmd) {
			command.Dir, command.Env = dir, []string{"HOME=" + filepath.Join(dir, "home"), "HOULE_EMBEDDINGS=off", "HOULE_POSTGRES_BIN=" + postgresPrograms, "TMPDIR=" + dir,
				"PATH=" + filepath.Join(dir, prefix, "bin") + ":" + filepath.Join(strings.TrimSpace(string(goRoot)), "bin") + ":" + toolPath}
			if os.Geteuid() == 0 {
				command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			}
		})
		mentions(t, output, "houle version", "completed", "runs\t", "__start_houle")
		equal(t, prefix+" ran as root", strings.HasPrefix(output, "0\n"), false)
	}
}
