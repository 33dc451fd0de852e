package api

import (
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

// pageBytes keeps a reply under the 4 MiB that a gRPC client takes by default.
const pageBytes = 2 << 20

// firstPage is the reply to a change of a whole plan.
func firstPage(changed *plan.Plan, err error) (*houlev1.Plan, error) {
	if err != nil {
		return nil, err
	}
	reply, err := page(changed, "")
	reply.Warnings = changed.Notices
	return reply, err
}

// page returns a plan with the tasks that fit, from the one whose key is the token.
func page(found *plan.Plan, token string) (*houlev1.Plan, error) {
	from, err := pageStart(found, token)
	if err != nil {
		return nil, err
	}
	reply, layout, room := proto.CloneOf(found.Head), found.Layout(), pageBytes
	if token == "" {
		reply.CriticalPath = layout.CriticalPath
	}
	for place, task := range found.Tasks[from:] {
		if room -= proto.Size(task); room < 0 {
			reply.NextPageToken = task.Key
			break
		}
		reply.Tasks = append(reply.Tasks, inWave(task, layout.Waves[from+place]))
	}
	return reply, nil
}

func pageStart(found *plan.Plan, token string) (int, error) {
	place, known := found.Place(token)
	if token != "" && !known {
		return 0, rpc.Raced("The plan has changed since the page before. Start again without a page token.")
	}
	return place, nil
}

func inWave(task *houlev1.Task, wave int) *houlev1.Task {
	task = proto.CloneOf(task)
	task.Wave = int32(wave)
	return task
}
