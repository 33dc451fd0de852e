package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Every descendant of a supervisor carries its mark, so that they can be found even if the supervisor is killed.
// The mark is the value of a limit that Linux no longer enforces: unlike a variable, a session or a parent, it
// survives setsid, env -i and double forks.
const markLimit = unix.RLIMIT_LOCKS

// executable is this very program, even if its file has since been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans(mark uint64) error {
	// Under a finite hard limit there is no mark, and the supervisor's own sweep is all there is.
	_ = unix.Setrlimit(markLimit, &unix.Rlimit{Cur: mark, Max: unix.RLIM_INFINITY})
	_ = os.WriteFile("/proc/self/comm", []byte("houle-supervise"), 0) // else ps shows "exe"
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// endDescendants returns once this process has no child, which for a subreaper means no descendant.
func endDescendants(_ int, mark uint64) {
	for {
		switch reaped, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); {
		case err == unix.ECHILD:
			return
		case reaped <= 0:
			kill(func(p process) bool { return p.parent == os.Getpid() || p.mark == mark })
			time.Sleep(time.Millisecond)
		}
	}
}

// endMarked returns once no process that matches is left, or after a few seconds if one is stuck in the kernel.
func endMarked(matches func(mark uint64) bool) {
	for try := 0; try < 1000 && kill(func(p process) bool { return matches(p.mark) }); try++ {
		time.Sleep(5 * time.Millisecond)
	}
}

type process struct {
	parent int
	mark   uint64
}

// kill kills the other live processes that match, and says whether there were any.
func kill(matches func(process) bool) (found bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		// Held from before it is inspected, so that a reused id cannot make the signal reach a stranger.
		handle, err := os.FindProcess(pid)
		if err != nil {
			continue
		}
		if p, alive := inspect(pid); alive && matches(p) && handle.Kill() == nil {
			found = true
		}
		_ = handle.Release()
	}
	return found
}

func inspect(pid int) (p process, alive bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, parent, threads = 0, 1, 17
	if err != nil || len(fields) <= threads || string(fields[state]) == "Z" && string(fields[threads]) == "1" {
		return p, false
	}
	p.parent, _ = strconv.Atoi(string(fields[parent]))
	var limit unix.Rlimit
	if unix.Prlimit(pid, markLimit, nil, &limit) == nil {
		p.mark = limit.Cur
	}
	return p, true
}
