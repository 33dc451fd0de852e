package store

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/houle-dev/houle/services/planner/internal/plan"
)

// version is a plan as one write left it.
type version struct {
	*plan.Plan
	id        string
	positions []int32
}

// recent holds the plans in use. A version is added before its transaction commits, so that the next writer finds
// it, and the one before stays for those who read meanwhile. One that never commits is never asked for.
type recent struct {
	plans *lru.Cache[string, [2]*version]
}

func newRecent() *recent {
	plans, _ := lru.New[string, [2]*version](32) // fails only for a size below 1
	return &recent{plans}
}

func (r *recent) find(row Plan) *version {
	versions, _ := r.plans.Get(row.ID)
	for _, held := range versions {
		if held != nil && held.id == row.Version {
			return held
		}
	}
	return nil
}

func (r *recent) add(latest *version) {
	versions, _ := r.plans.Peek(latest.Head.Id)
	r.plans.Add(latest.Head.Id, [2]*version{latest, versions[0]})
}
