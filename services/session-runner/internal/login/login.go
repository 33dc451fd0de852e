// Package login lets confined sessions share a user's login. They all work on one copy, so that their agent's own
// locking holds among them, and a token that either side refreshes reaches the other.
package login

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// period is how long either side may hold a token that the other has replaced.
const period = 100 * time.Millisecond

// Keeper holds the copies, in a folder that no job can read unless it is given one.
type Keeper struct {
	Dir string
	mu  sync.Mutex
	// answers holds the latest refreshes, by a digest of each request.
	answers sync.Map
}

// Share returns the copy of a login file, alone in its folder, and keeps the two alike until stop is called.
// tokens is given each secret that either has held.
func (k *Keeper) Share(original string, tokens func(...string)) (shared string, stop func(), err error) {
	sum := sha256.Sum256([]byte(original))
	folder := agent.Home(filepath.Join(k.Dir, fmt.Sprintf("%x", sum[:8])))
	if err := os.MkdirAll(string(folder), 0o700); err != nil {
		return "", nil, err
	}
	if err := k.align(original, folder, tokens); err != nil {
		return "", nil, fmt.Errorf("share the login in %s: %w", original, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	keeping.Go(func() {
		var failure error
		for live := true; live; {
			live = awake.Sleep(ctx, period)
			failure = k.align(original, folder, tokens)
		}
		if failure != nil {
			slog.Warn("cannot keep a login up to date", "file", original, "error", failure)
		}
	})
	return folder.Path(filepath.Base(original)), func() { cancel(); keeping.Wait() }, nil
}

// align copies whichever side has changed since they were last alike. If both have, the user's wins. That digest
// is on disk, so that a token refreshed just before a crash still reaches the user.
func (k *Keeper) align(original string, folder agent.Home, tokens func(...string)) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	name, record := filepath.Base(original), string(folder)+".digest"
	theirs, err := os.ReadFile(original)
	if errors.Is(err, os.ErrNotExist) { // they have logged out
		return os.RemoveAll(folder.Path(name))
	} else if err != nil || !json.Valid(theirs) { // else it is being written
		return err
	}
	ours, unreadable := folder.Read(name)
	alike, _ := os.ReadFile(record)
	tokens(slices.Concat(secrets(theirs), secrets(ours))...)
	switch {
	case !bytes.Equal(digest(theirs), alike) || unreadable != nil:
		ours, err = theirs, folder.Write(name, theirs)
	case bytes.Equal(ours, theirs) || !json.Valid(ours):
		return nil
	case len(secrets(ours)) < len(secrets(theirs)): // a session must never log the user out
		return folder.Write(name, theirs)
	default:
		target := sandbox.Resolve(original)
		err = agent.Home(filepath.Dir(target)).Write(filepath.Base(target), ours)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(record, digest(ours), 0o600)
}

func digest(content []byte) []byte {
	sum := sha256.Sum256(content)
	return sum[:]
}

var secretField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)"(?:\w*token|access|refresh|\w*key)"\s*:\s*"([^"]+)"`)
})

func secrets(login []byte) (found []string) {
	for _, match := range secretField().FindAllSubmatch(login, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

// IsSubscription tells a login that is refreshed from one that merely stores an API key.
func IsSubscription(login []byte) bool { return bytes.Contains(login, []byte(`"refresh`)) }
