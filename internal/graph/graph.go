// Package graph answers questions about dependency graphs, in time linear in their size.
package graph

import "slices"

// Graph lists, for each node, the nodes that it needs.
type Graph [][]int

// Of builds the graph of items, whose nodes are their positions. Needs that name no item are left out.
func Of[T any](items []T, key func(T) string, needs func(T) []string) Graph {
	position := make(map[string]int, len(items))
	for i, item := range items {
		position[key(item)] = i
	}
	g := make(Graph, len(items))
	for i, item := range items {
		for _, need := range needs(item) {
			if j, ok := position[need]; ok {
				g[i] = append(g[i], j)
			}
		}
	}
	return g
}

// Reverse returns, for each node, the nodes that need it.
func (g Graph) Reverse() Graph {
	reversed := make(Graph, len(g))
	for node, needs := range g {
		for _, need := range needs {
			reversed[need] = append(reversed[need], node)
		}
	}
	return reversed
}

// Order returns the nodes, each after all that it needs. Those on or behind a cycle are missing.
func (g Graph) Order() []int {
	order := make([]int, 0, len(g))
	waiting := make([]int, len(g))
	for node, needs := range g {
		if waiting[node] = len(needs); len(needs) == 0 {
			order = append(order, node)
		}
	}
	dependants := g.Reverse()
	for i := 0; i < len(order); i++ {
		for _, next := range dependants[order[i]] {
			if waiting[next]--; waiting[next] == 0 {
				order = append(order, next)
			}
		}
	}
	return order
}

// Levels gives 1 to the nodes that need nothing, 2 to those that need only these, and so on; 0 on or behind a cycle.
// On the reversed graph it is the length of the longest path that starts at each node.
func (g Graph) Levels() []int {
	levels := make([]int, len(g))
	for _, node := range g.Order() {
		for _, need := range g[node] {
			levels[node] = max(levels[node], levels[need])
		}
		levels[node]++
	}
	return levels
}

// LongestPath returns a longest chain of nodes, first to last.
func (g Graph) LongestPath() []int {
	if len(g) == 0 {
		return nil
	}
	levels := g.Levels()
	path := make([]int, slices.Max(levels))
	node := slices.Index(levels, len(path))
	for level := len(path); level > 0; level-- {
		path[level-1] = node
		if i := slices.IndexFunc(g[node], func(need int) bool { return levels[need] == level-1 }); i >= 0 {
			node = g[node][i]
		}
	}
	return path
}

// Cycle returns nodes of which each needs the next, ending with the first again; nil if there is no cycle.
func (g Graph) Cycle() []int {
	levels := g.Levels()
	node := slices.Index(levels, 0)
	if node < 0 {
		return nil
	}
	var walk []int
	seenAt := map[int]int{}
	for {
		if start, seen := seenAt[node]; seen {
			return append(walk[start:], node)
		}
		seenAt[node] = len(walk)
		walk = append(walk, node)
		node = g[node][slices.IndexFunc(g[node], func(need int) bool { return levels[need] == 0 })]
	}
}
