package worker

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

const (
	// idleLife is how long a project keeps its workspaces and caches, and a run's conversation its home, unused.
	idleLife = 7 * 24 * time.Hour
	// mostBytes is how large a resting project's workspaces and caches may be.
	mostBytes  = 20 << 30
	chatPrefix = "chat_"
)

// sweep bounds the disk that a worker uses: now, and each hour until ctx ends.
func (w *worker) sweep(ctx context.Context) {
	for more := true; more; more = awake.Sleep(ctx, time.Hour) {
		for project, used := range w.pools.LastUse() {
			// Measuring is slow, so it is done once, as a project comes to rest.
			if rest := time.Since(used); rest > idleLife || rest > time.Hour && rest < 2*time.Hour && w.pools.Size(project) > mostBytes {
				w.clean(project)
			}
		}
		projects, _ := os.ReadDir(w.projects())
		for _, project := range projects { // one with a daily schedule never rests
			w.removeOldHomes(project.Name())
		}
	}
}

func (w *worker) answerClean(request *nats.Msg) {
	encoded, _ := proto.Marshal(w.clean(filepath.Base("/" + string(request.Data))))
	_ = request.Respond(encoded) // the control stops waiting by itself
}

// clean removes a project's idle workspaces.
func (w *worker) clean(project string) *houlev1.CleanWorkspacesResponse {
	reply := &houlev1.CleanWorkspacesResponse{}
	for _, idle := range w.pools.TakeIdle(project) {
		if w.saveIdle(idle) {
			reply.Removed, reply.FreedBytes = reply.Removed+1, reply.FreedBytes+idle.Remove()
		} else {
			idle.SetAside()
		}
	}
	reply.FreedBytes += w.pools.RemoveUnused(project) + w.removeOldHomes(project)
	reply.SetAside = w.pools.SetAside(project)
	return reply
}

// removeOldHomes returns the bytes that it freed. A conversation keeps its home, and the caches that it may be using.
func (f *folders) removeOldHomes(project string) (freed int64) {
	homes, _ := os.ReadDir(f.homes(project))
	for _, home := range homes {
		path := filepath.Join(f.homes(project), home.Name())
		if info, err := home.Info(); err == nil && time.Since(info.ModTime()) > idleLife && !strings.HasPrefix(home.Name(), chatPrefix) && path != f.caches(project) {
			freed += workspace.Free(path)
		}
	}
	return freed
}

// saveIdle looks at a workspace once more, since a person may have worked in it, and says whether it may go.
func (w *worker) saveIdle(idle *workspace.Workspace) bool {
	job, _ := idle.LastSession()
	if job == "" {
		return true
	}
	saved, err := w.save(w.lasting, idle, job)
	defer saved.discard()
	return err == nil && (saved.id == "" || w.finish(w.lasting, &houlev1.Progress{Lease: &houlev1.Lease{JobId: job}}, nil, saved))
}
