//go:build full

package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/houle-dev/houle/internal/testbed"
)

// isolated says whether a top-level test is to go on. If not, it has just been run in a process of its own, whose
// network has only loopback.
func isolated(t *testing.T) bool {
	if os.Getenv(preparedVariable) != "" {
		raiseLoopback(t)
		return true
	}
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	inner := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$/("+strings.ReplaceAll(subtests, "/", ")/(")+")", "-test.parallel", flag.Lookup("test.parallel").Value.String())
	inner.Env = append(os.Environ(), preparedVariable+"="+filepath.Dir(binary))
	inner.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		inner.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}, GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		}
	}
	output, err := inner.CombinedOutput()
	if inner.ProcessState == nil || strings.Contains(string(output), noLoopback) {
		t.Logf("No network namespace can be made here (%v), so the agents run on the machine's own network.", err)
		return true
	}
	if t.Logf("%s", output); err != nil {
		t.Fail()
	}
	return false
}

const noLoopback = "cannot raise loopback"

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	testbed.Must(t, err)
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	testbed.Must(t, err)
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		t.Fatal(noLoopback, err)
	}
}
