package graph

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func anyGraph(t *rapid.T, acyclic bool) Graph {
	g := make(Graph, rapid.IntRange(1, 30).Draw(t, "nodes"))
	for node := 1; node < len(g); node++ {
		last := len(g) - 1
		if acyclic {
			last = node - 1
		}
		g[node] = rapid.SliceOfN(rapid.IntRange(0, last), 0, 3).Draw(t, "needs")
	}
	return g
}

func TestEachLevelIsOneAboveItsHighestNeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t, true)
		levels := g.Levels()
		for node, needs := range g {
			highest := 0
			for _, need := range needs {
				highest = max(highest, levels[need])
			}
			if levels[node] != highest+1 {
				t.Fatalf("node %d has level %d, its needs %d", node, levels[node], highest)
			}
		}
		path := g.LongestPath()
		if len(path) != slices.Max(levels) || g.Cycle() != nil {
			t.Fatalf("path %v, levels %v, cycle %v", path, levels, g.Cycle())
		}
		for i := 1; i < len(path); i++ {
			if !slices.Contains(g[path[i]], path[i-1]) {
				t.Fatalf("%v is not a chain", path)
			}
		}
	})
}

func TestACycleIsFoundExactlyWhenThereIsNoOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t, false)
		cycle := g.Cycle()
		if (cycle == nil) != (len(g.Order()) == len(g)) {
			t.Fatalf("cycle %v, order %v", cycle, g.Order())
		}
		for i := 1; i < len(cycle); i++ {
			if !slices.Contains(g[cycle[i-1]], cycle[i]) || cycle[0] != cycle[len(cycle)-1] {
				t.Fatalf("%v is not a cycle", cycle)
			}
		}
	})
}
