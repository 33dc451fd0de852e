// Package queue names what the control and its workers share on NATS.
package queue

import (
	"strings"

	"github.com/houle-dev/houle/internal/events"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// CleanSubject carries a project's id to every worker. Each replies with a CleanWorkspacesResponse.
const CleanSubject = "houle.workers.clean"

// Name is a lane's consumer on the work queue.
func Name(lane houlev1.Lane) string {
	return strings.ToLower(strings.TrimPrefix(lane.String(), "LANE_"))
}

// Subject carries the ids of a lane's jobs.
func Subject(lane houlev1.Lane) string { return events.JobSubject + "." + Name(lane) }
