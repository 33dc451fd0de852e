package api

import (
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

const (
	// pageBytes keeps a reply under the 4 MiB that a gRPC client takes by default.
	pageBytes = 2 << 20
	// echoedTasks is the first page of an import. Sending a large plan back would take as long as storing it.
	echoedTasks = 1000
)

// firstPage is the reply to a change of a whole plan.
func firstPage(changed *plan.Plan, err error) (*houlev1.Plan, error) {
	if err != nil {
		return nil, err
	}
	reply := page(changed, 0, plan.MaxTasks)
	reply.Warnings = changed.Notices
	return reply, nil
}

// page returns a plan with the tasks that fit, from that place on.
func page(found *plan.Plan, from, most int) *houlev1.Plan {
	reply, layout, room := proto.CloneOf(found.Head), found.Layout(), pageBytes
	if from == 0 {
		reply.CriticalPath = layout.CriticalPath
	}
	for place, task := range found.Tasks[from:] {
		if room -= proto.Size(task); room < 0 || place == most {
			reply.NextPageToken = task.Key
			break
		}
		reply.Tasks = append(reply.Tasks, inWave(task, layout.Waves[from+place]))
	}
	return reply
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
