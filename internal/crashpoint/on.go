//go:build crashpoints

package crashpoint

import (
	"os"
	"syscall"
)

// Reach kills the process if HOULE_CRASH_AT names this place.
func Reach(place string) {
	if os.Getenv("HOULE_CRASH_AT") == place {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
