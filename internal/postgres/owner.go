package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// owner is whom Postgres runs as, since it refuses root. The zero value is the current user.
type owner struct {
	// disguised is root seen as an ordinary user from a user namespace. It still reaches private folders.
	disguised bool
	// account is another user, where namespaces are forbidden.
	account *syscall.Credential
}

func findOwner() (owner, error) {
	if os.Geteuid() != 0 {
		return owner{}, nil
	}
	if canDisguise() {
		return owner{disguised: true}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(account.Uid)
			gid, _ := strconv.Atoi(account.Gid)
			return owner{account: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return owner{}, errors.New("Postgres refuses to run as root, and there is no postgres or nobody user: run Houle as an ordinary user")
}

func (o owner) take(path string) error {
	if o.account == nil {
		return nil
	}
	return os.Chown(path, int(o.account.Uid), int(o.account.Gid))
}

func (o owner) advice(dir string) string {
	if o.account == nil {
		return ""
	}
	return fmt.Sprintf("\nPostgres runs as user %d, who must be able to reach %s: set HOULE_HOME to a folder such as /var/lib/houle", o.account.Uid, dir)
}
