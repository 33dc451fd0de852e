// Package wakeful keeps a machine from falling asleep for idleness, where the system allows.
package wakeful

import (
	"io"
	"os/exec"
	"runtime"
)

// Vigil is a helper program that holds the system's lock until its input closes, which a crash does too.
type Vigil struct {
	input io.Closer
}

// Keep begins or ends the vigil. Repeating it changes nothing.
func (v *Vigil) Keep(awake bool) {
	switch {
	case awake && v.input == nil:
		cmd := exec.Command("systemd-inhibit", "--what=idle", "--who=Houle", "--why=A run is under way", "cat")
		if runtime.GOOS == "darwin" {
			cmd = exec.Command("caffeinate", "-i", "cat")
		}
		if v.input, _ = cmd.StdinPipe(); cmd.Start() == nil { // without it the machine may sleep, which costs only time
			go cmd.Wait() //nolint:errcheck // as above
		}
	case !awake && v.input != nil:
		_ = v.input.Close()
		v.input = nil
	}
}
