package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readAccess   = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	deleteAccess = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE
	// fileAccess is all that applies to something other than a folder.
	fileAccess = readAccess | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	allAccess   = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX<<1 - 1
	writeAccess = allAccess &^ (unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR)

	// Before this version no file may move between folders, which breaks every build tool.
	leastVersion = 2
	// The versions that brought these.
	truncateVersion, ioctlVersion, scopeVersion, socketVersion = 3, 5, 6, 9
)

var (
	// The rest of /dev stays hidden: through a disk's device, root would read everything.
	devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}
	// Looking up a user or a host may go through these sockets.
	nameServices = []string{"/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"}
)

func version() (int, error) {
	found, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || found < leastVersion {
		return 0, fmt.Errorf("this kernel does not offer Landlock %d or later (Linux 5.19)", leastVersion)
	}
	return int(found), nil
}

// Describe says what confines jobs on this machine.
func Describe() (string, error) {
	found, err := version()
	reach := "files, signals and Unix sockets"
	if found < scopeVersion {
		reach = "files; signals and Unix sockets need a newer kernel"
	} else if found < socketVersion {
		reach = "files and signals; Unix sockets need a newer kernel"
	}
	return fmt.Sprintf("Landlock %d (%s)", found, reach), err
}

// Compile turns a policy into rules, for the files as they are now.
func Compile(p Policy) (*Rules, error) {
	found, err := version()
	if err != nil {
		return nil, err
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: allAccess}
	for since, access := range map[int]uint64{
		truncateVersion: unix.LANDLOCK_ACCESS_FS_TRUNCATE, ioctlVersion: unix.LANDLOCK_ACCESS_FS_IOCTL_DEV, socketVersion: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
	} {
		if found < since {
			attributes.Handled_access_fs &^= access
		}
	}
	if found >= scopeVersion {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	rules := ruleset{fd, attributes.Handled_access_fs}

	hidden := append(resolveAll(p.Hidden), "/dev")
	unwritable := slices.Concat(hidden, resolveAll(p.ReadOnly))
	// Many tools list each parent of their folder, and a right on a parent reaches all beneath it: names stay visible.
	rules.allow("/", unix.LANDLOCK_ACCESS_FS_READ_DIR)
	for _, path := range resolveAll(slices.Concat([]string{"/"}, p.Read, p.Write)) {
		rules.allowAround(path, hidden, readAccess)
	}
	noDelete := resolveAll(p.NoDelete)
	for _, path := range resolveAll(slices.Concat(devices, p.Write)) {
		switch {
		case slices.Contains(resolveAll(p.ReadOnly), path):
		case slices.Contains(noDelete, path):
			rules.allowAround(path, unwritable, writeAccess&^deleteAccess)
		default:
			rules.allowAround(path, unwritable, writeAccess)
		}
	}
	for _, path := range resolveAll(nameServices) {
		rules.allow(path, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
	}
	return &Rules{File: os.NewFile(fd, "landlock")}, nil
}

type ruleset struct {
	fd      uintptr
	handled uint64
}

// allowAround allows path but not the exceptions beneath it. Landlock can only allow, so that means their siblings.
func (r ruleset) allowAround(path string, exceptions []string, access uint64) {
	var beneath []string
	for _, exception := range exceptions {
		if exception != path && Within(path, exception) {
			beneath = append(beneath, exception)
		}
	}
	if len(beneath) == 0 {
		r.allow(path, access)
		return
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays out of reach
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); entry.Type() != os.ModeSymlink && !slices.Contains(beneath, child) {
			r.allowAround(child, beneath, access)
		}
	}
}

// allow ignores failures, such as a path that has gone: a missing rule only denies.
func (r ruleset) allow(path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	for _, access := range []uint64{access, access & fileAccess} {
		rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
		if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != unix.EINVAL {
			return
		}
	}
}

// Enter calls start on a thread that is confined by a ruleset and ends afterwards. A process that start launches
// inherits the confinement, while the rest of this one stays free, and out of that process's reach.
func Enter(ruleset *os.File, start func() error) error {
	if ruleset == nil {
		return start()
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the first thread cannot end: hold it, so that another is taken
			defer runtime.UnlockOSThread()
			done <- Enter(ruleset, start)
		} else if err := restrictThread(ruleset); err != nil {
			done <- fmt.Errorf("apply Landlock: %w", err)
		} else {
			done <- start()
		}
	}()
	return <-done
}

func restrictThread(ruleset *os.File) error {
	// With these, root would get round Landlock. Other users have none to drop.
	for _, capability := range []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_SYS_MODULE, unix.CAP_SYS_RAWIO, unix.CAP_SYS_BOOT, unix.CAP_SYS_PTRACE,
		unix.CAP_BPF, unix.CAP_PERFMON, unix.CAP_DAC_READ_SEARCH, unix.CAP_LINUX_IMMUTABLE,
	} {
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset.Fd(), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
