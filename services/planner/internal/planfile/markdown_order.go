package planfile

import (
	"github.com/houle-dev/houle/internal/handwritten"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

var (
	needsPattern = lazy(`(?i)(?:depend\w*(?: on)?|after|requires|blocked by|依存\pL*|依赖)[\s*:：]*((?:T(?:ASK)?-?\d+\w*(?:[\s,、&+–-]|and)*)+)`)
	needPattern  = lazy(`T(?:ASK)?-?\d+\w*`)
)

// order makes each group wait for the one before it, and for what is left undone before a group that is finished.
func (m *markdown) order() error {
	var before, undone []string
	total := 0
	for _, group := range m.groups {
		if total += len(group) * len(before); total > plan.MaxNeeds {
			return handwritten.FaultAt(0, "The [P] groups make more than %d dependencies. Put a task without [P] between two large groups.", plan.MaxNeeds)
		}
		var keys, left []string
		for _, task := range group {
			if task.Needs, keys = before, append(keys, task.Key); !task.Status.Finished() {
				left = append(left, task.Key)
			}
		}
		if len(group) > 1 {
			m.readNeeds(group)
		}
		if before = keys; len(left) > 0 {
			undone = left
		} else {
			before = append(keys, undone...)
		}
	}
	return nil
}

// readNeeds follows "(depends on T012)" between tasks that are marked parallel. Elsewhere the order already does.
func (m *markdown) readNeeds(group []*houlev1.Task) {
	beside := map[string]bool{}
	for _, task := range group {
		beside[task.Key] = true
	}
	for _, task := range group {
		for _, match := range needsPattern().FindAllStringSubmatch(task.Title+"\n"+task.Description, -1) {
			for _, need := range needPattern().FindAllString(match[1], -1) {
				if beside[need] {
					m.implied = append(m.implied, link{task.Key, need})
				}
			}
		}
	}
}
