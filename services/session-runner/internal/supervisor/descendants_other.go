//go:build !linux

package supervisor

import (
	"os"
	"syscall"
)

// Other systems have no subreaper, so only a command's process group can be ended.

func executable() (string, error) { return os.Executable() }

func adoptOrphans(uint64) error { return nil }

func endDescendants(leader int, _ uint64) { _ = syscall.Kill(-leader, syscall.SIGKILL) }

func endMarked(func(mark uint64) bool) {}
