//go:build !linux

package postgres

import "syscall"

const locale = "en_US.UTF-8"

func canDisguise() bool { return false }

func (o owner) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Credential: o.account}
}
