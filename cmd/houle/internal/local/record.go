package local

import (
	"context"
	"fmt"
	"hash/crc64"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// A server holds a lock for its whole life, which the kernel frees however it dies, and leaves a record of where it
// listens. The record outlives it, so that the next one takes the same address.
func (h Home) serverLock() *flock.Flock { return flock.New(h.Private("server.lock")) }

func (h Home) record() *houlev1.ServerStatus {
	record := &houlev1.ServerStatus{}
	content, _ := os.ReadFile(h.Private("server.json"))
	_ = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(content, record) // no record is an empty one
	record.Home, record.Log = string(h), h.Log()
	return record
}

func (h Home) writeRecord(record *houlev1.ServerStatus) error {
	content, err := rpc.JSON.Marshal(record)
	if err != nil {
		return err
	}
	return h.install(h.Private("server.json"), content, os.Rename)
}

func (h Home) isLocked() bool {
	lock := h.serverLock()
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

// Status describes the home's server. One that is still starting does not count as running.
func (h Home) Status() *houlev1.ServerStatus {
	if h.isLocked() {
		if record := h.record(); record.Running {
			return record
		}
	}
	return &houlev1.ServerStatus{Home: string(h), Log: h.Log()}
}

// WasStopped says whether the last server ended because it was asked to, rather than crashed.
func (h Home) WasStopped() bool { return !h.record().Running }

// Claim is this process's right to be the home's server.
type Claim struct {
	home Home
	lock *flock.Flock
	// LastURL is where the home's previous server listened.
	LastURL string
}

// Claim makes this process the home's one server.
func (h Home) Claim(ctx context.Context) (*Claim, error) {
	if _, err := h.Folder(); err != nil {
		return nil, err
	}
	claim := &Claim{home: h, lock: h.serverLock(), LastURL: h.record().Url}
	// Status holds the lock too, for an instant.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if locked, _ := claim.lock.TryLockContext(ctx, 5*time.Millisecond); !locked {
		return nil, rpc.Refused("Houle is already running for %s. Stop it first with `houle down`.", h)
	}
	return claim, h.writeRecord(&houlev1.ServerStatus{Url: claim.LastURL, Pid: int32(os.Getpid())})
}

// Announce says that the server answers at url.
func (c *Claim) Announce(url string) error {
	c.LastURL = url
	return c.home.writeRecord(&houlev1.ServerStatus{Running: true, Url: url, Pid: int32(os.Getpid()), Build: Build()})
}

// Withdraw says that the server is stopping on request. It stays the home's server until the process ends.
func (c *Claim) Withdraw() error {
	return c.home.writeRecord(&houlev1.ServerStatus{Url: c.LastURL, Pid: int32(os.Getpid())})
}

// Build identifies this program's build by the start of its file, where the linker puts a hash of all its inputs.
func Build() string {
	sum := crc64.New(crc64.MakeTable(crc64.ISO))
	if path, err := os.Executable(); err == nil {
		if file, err := os.Open(path); err == nil {
			defer file.Close()
			_, _ = io.CopyN(sum, file, 32<<10)
		}
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}
