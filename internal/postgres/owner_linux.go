package postgres

import (
	"os"
	"os/exec"
	"syscall"
)

const locale = "C.UTF-8"

func canDisguise() bool {
	probe := exec.Command("/bin/sh", "-c", ":")
	probe.SysProcAttr = owner{disguised: true}.attributes()
	return probe.Run() == nil
}

func (o owner) attributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGINT, Credential: o.account}
	if o.disguised {
		attributes.Cloneflags = syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Getegid(), Size: 1}}
	}
	return attributes
}
