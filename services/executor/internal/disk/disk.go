// Package disk keeps a little space in reserve, so that a run can still record that the disk is full.
package disk

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

const (
	// reserveBytes covers a new segment of Postgres's log, and the work that sessions save as they stop.
	reserveBytes = 48 << 20
	lowBytes     = 16 << 20
)

// Reserve is a folder on the disk to watch.
type Reserve string

func (r Reserve) file() string { return filepath.Join(string(r), "reserve") }

func (r Reserve) free() (uint64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(string(r), &stat)
	return stat.Bavail * uint64(stat.Bsize), err
}

// Check fails as a write would if the disk is all but full, having freed the reserve.
func (r Reserve) Check() error {
	if free, err := r.free(); err != nil || free >= lowBytes {
		return nil
	}
	r.Release()
	return syscall.ENOSPC
}

// Release frees the reserve.
func (r Reserve) Release() { _ = os.Remove(r.file()) }

// Take sets the reserve aside, unless it already is. It fails if that would leave too little.
func (r Reserve) Take() error {
	if _, err := os.Stat(r.file()); err == nil {
		return r.Check()
	}
	if free, err := r.free(); err == nil && free < reserveBytes+2*lowBytes {
		return syscall.ENOSPC
	}
	file, err := os.Create(r.file())
	if err != nil {
		return err
	}
	return errors.Join(allocate(file, reserveBytes), file.Close())
}
