//go:build !linux

package sandbox

import (
	"errors"
	"os"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Describe says what confines jobs on this machine.
func Describe() (string, error) {
	if _, err := os.Stat(sandboxExec); err != nil {
		return "", errors.New("this system has neither Landlock nor sandbox-exec")
	}
	return "Seatbelt", nil
}

// Compile turns a policy into rules.
func Compile(p Policy) (*Rules, error) {
	_, err := Describe()
	return &Rules{Prefix: []string{sandboxExec, "-p", Seatbelt(p)}}, err
}

// Enter calls start: here the rules are a prefix of the command.
func Enter(_ *os.File, start func() error) error {
	return start()
}
