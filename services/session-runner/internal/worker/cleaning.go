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
	reply.FreedBytes += w.pools.RemoveUnused(project)
	homes, _ := os.ReadDir(w.homes(project))
	for _, home := range homes {
		if info, err := home.Info(); err == nil && time.Since(info.ModTime()) > idleLife && !strings.HasPrefix(home.Name(), chatPrefix) {
			reply.FreedBytes += workspace.Free(filepath.Join(w.homes(project), home.Name()))
		}
	}
	reply.SetAside = w.pools.SetAside(project)
	return reply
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
