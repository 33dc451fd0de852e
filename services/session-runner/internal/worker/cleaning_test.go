package worker

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

func TestASweepRemovesOldHomesOfAProjectThatNeverRests(t *testing.T) {
	w := &worker{folders: &folders{root: t.TempDir()}}
	w.pools, _ = workspace.Open(w.projects(), nil, nil)
	for name, age := range map[string]time.Duration{"job_old": 2 * idleLife, "job_new": time.Hour, "chat_old": 2 * idleLife, "caches": 2 * idleLife} {
		home := filepath.Join(w.homes("busy"), name)
		testbed.Must(t, os.MkdirAll(home, 0o700))
		testbed.Must(t, os.Chtimes(home, time.Time{}, time.Now().Add(-age)))
	}
	once, cancel := context.WithCancel(t.Context())
	cancel()
	w.sweep(once)
	left := ""
	homes, _ := os.ReadDir(w.homes("busy"))
	for _, home := range homes {
		left += home.Name() + " "
	}
	if left != "caches chat_old job_new " {
		t.Errorf("the sweep left %s", left)
	}
}
