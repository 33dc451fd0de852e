package control

import (
	"context"
	"sync"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// liveJob is what is known of a running job only while the calls that concern it last.
type liveJob struct {
	// holds counts its calls that wait on a person or another agent.
	holds int
	// called says that it has presented its token.
	called  bool
	partial string
}

type liveJobs struct {
	mu   sync.Mutex
	jobs map[string]liveJob
	// terminals holds the latest of each conversation.
	terminals sync.Map
}

func (l *liveJobs) get(id string) liveJob {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.jobs[id]
}

func (l *liveJobs) change(id string, change func(*liveJob)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.jobs == nil {
		l.jobs = map[string]liveJob{}
	}
	job := l.jobs[id]
	if change(&job); job == (liveJob{}) {
		delete(l.jobs, id)
	} else {
		l.jobs[id] = job
	}
}

func (l *liveJobs) forget(id string) { l.change(id, func(job *liveJob) { *job = liveJob{} }) }

// hold tells a job's worker that the job waits, which stops its clocks and frees its slot, until release is called.
func (c *Control) hold(jobID string) (release func()) {
	add := func(count int) {
		c.live.change(jobID, func(job *liveJob) { job.holds = max(0, job.holds+count) })
		c.orders.ring(jobID)
	}
	add(1)
	return func() { add(-1) }
}

func (c *Control) GetTokenUse(_ context.Context, lease *houlev1.Lease) (*houlev1.TokenUse, error) {
	return &houlev1.TokenUse{Used: c.live.get(lease.JobId).called}, nil
}
