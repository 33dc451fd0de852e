package plan

import (
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Layout is the order in which a plan is done.
type Layout struct {
	// Waves has each task's wave. That of an unfinished task counts only unfinished needs, so wave 1 can start now.
	Waves []int
	// CriticalPath is the longest chain of unfinished tasks, or of all tasks once none is left.
	CriticalPath []string
}

// Layout works out the waves and the critical path, once, in time linear in the graph.
func (p *Plan) Layout() Layout {
	p.laying.Do(func() {
		g := p.graph()
		waves := g.Levels()
		finished := func(place int) bool { return p.Tasks[place].Status.Finished() }
		if p.complete() {
			p.layout = Layout{waves, p.keys(g.LongestPath())}
			return
		}
		for place := range g {
			g[place] = slices.DeleteFunc(g[place], func(need int) bool { return finished(place) || finished(need) })
		}
		for place, wave := range g.Levels() {
			if !finished(place) {
				waves[place] = wave
			}
		}
		path := g.LongestPath()
		if len(path) == 1 { // a chain of one may be a finished task
			path[0] = slices.IndexFunc(p.Tasks, func(task *houlev1.Task) bool { return !task.Status.Finished() })
		}
		p.layout = Layout{waves, p.keys(path)}
	})
	return p.layout
}

// Ready says whether a task is pending, and all that it needs is finished.
func (p *Plan) Ready(task *houlev1.Task) bool {
	return task.Status == pending && !slices.ContainsFunc(task.Needs, p.unfinished)
}

func (p *Plan) unfinished(key string) bool {
	return !p.find(key).Status.Finished()
}
