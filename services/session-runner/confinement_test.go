package sessionrunner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
)

// write makes a file, and the folders above it.
func (r *rig) write(path, content string) string {
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(content), 0o755))
	return path
}

// attempts is a script that tries each command, and names those that worked.
func attempts(commands ...string) string {
	var script strings.Builder
	for _, command := range commands {
		fmt.Fprintf(&script, "(%s) >/dev/null 2>&1 && echo '%s'\n", command, command)
	}
	return script.String() + "true"
}

func TestJobsReachTheirOwnFilesAndNothingPrivate(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a"})
	neighbour := r.startCommand(`echo x >"$TMPDIR/x"; echo "temp $TMPDIR in $PWD."; sleep 600`)
	theirs := r.workingDir(neighbour)
	_, theirTemp, _ := strings.Cut(r.awaitSaying(neighbour, "/repo."), "temp ")
	checks := strings.Fields(r.wantPass(`mkdir -p "$GOCACHE"; touch "$GOCACHE/x"; echo "$PWD" "$GOCACHE"`))
	script := r.write(filepath.Join(t.TempDir(), "agent.sh"), "#!/bin/sh\n")

	allowed := []string{
		"touch new", "git commit --allow-empty -m x", `touch "$TMPDIR/x"`, `mkdir -p "$GOCACHE"`, script, "cat " + r.repo.Dir + "/a",
		"cat " + r.write(r.home+"/.npmrc", ""), "head -c1 /dev/urandom",
	}
	forbidden := []string{
		"cat " + r.env.Dir + "/key", "cat " + r.hub.Dir + "/HEAD", "cat " + theirs + "/a", "cat " + strings.Fields(theirTemp)[0] + "/x", "cat ../state",
		"cat " + r.write(r.home+"/.ssh/id_ed25519", "made up"), "cat " + r.write(r.home+"/.aws/credentials", "made up"),
		fmt.Sprintf("cat /proc/%d/environ", os.Getpid()), "ln " + r.env.Dir + "/key link",
		"echo x >>" + r.repo.Dir + "/a", "touch " + r.repo.Dir + "/.git/x", "rm " + r.repo.Dir + "/a", "touch " + r.home + "/x", "echo x >" + script,
		"touch ../../store/objects/x", "touch ../git/x",
	}
	session := r.command(attempts(append(append(allowed, forbidden...), "cat "+checks[0]+"/a", "touch "+checks[1]+"/y", "cat "+checks[1]+"/x")...))
	equal(t, "what an agent could do", session.Result.Answer, strings.Join(allowed, "\n"))
	equal(t, "what a check could do", r.wantPass(attempts(append(allowed, forbidden...)...)), strings.Join(allowed, "\n")+"\n")
	equal(t, "what set-up could do", r.wantPass("cat log", withSetup("exec >log;"+attempts(forbidden...))), "")
}

func TestNoObjectIsLinkedIntoAWorkspace(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a"})
	equal(t, "linked files", r.wantPass("find . ../../store -type f -links +1"), "")
}
