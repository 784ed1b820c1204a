package waits

import "slices"

// A graph says what can release what. Its nodes are threads, processes, and the things
// that threads wait for.
type graph []node

type node struct {
	// free is set for a node that can go on by itself, or of which too little is known.
	free bool
	// waitsFor are the nodes of which any one can release this one, unless needsAll is set.
	waitsFor []int
	needsAll bool
	// disturbedBy can release the node too, though it does not wait for them. They are
	// left out of cycles. A node that needs all has none.
	disturbedBy []int
}

func (g *graph) add(n node) int {
	*g = append(*g, n)
	return len(*g) - 1
}

// stuck reports for each node whether no chain of releases that starts at a free node reaches it.
func (g graph) stuck() []bool {
	releases := make([][]int, len(g))
	missing := make([]int, len(g))
	stuck := make([]bool, len(g))
	var released []int
	for i, n := range g {
		for _, other := range slices.Concat(n.waitsFor, n.disturbedBy) {
			releases[other] = append(releases[other], i)
		}
		missing[i] = choose(n.needsAll, len(n.waitsFor), 1)
		if stuck[i] = !n.free && missing[i] > 0; !stuck[i] {
			released = append(released, i)
		}
	}
	for next := 0; next < len(released); next++ {
		for _, waiter := range releases[released[next]] {
			if missing[waiter]--; stuck[waiter] && missing[waiter] == 0 {
				stuck[waiter], released = false, append(released, waiter)
			}
		}
	}
	return stuck
}

// knots returns the sets of stuck nodes in which each node waits for all the others,
// directly or not, and for no stuck node outside the set. They are the causes: any
// other stuck node only waits behind one.
//
// These are the strongly connected components with no way out, by Tarjan's algorithm.
func (g graph) knots(stuck []bool) [][]int {
	var knots [][]int
	var path []int
	order, low := make([]int, len(g)), make([]int, len(g))
	finished, leadsOut := make([]bool, len(g)), make([]bool, len(g))
	visited := 0
	var visit func(at int)
	visit = func(at int) {
		visited++
		order[at], low[at] = visited, visited
		start := len(path)
		path = append(path, at)
		for _, next := range g[at].waitsFor {
			if stuck[next] && order[next] == 0 {
				visit(next)
			}
			if finished[next] {
				leadsOut[at] = true
			} else if stuck[next] {
				low[at] = min(low[at], low[next])
			}
		}
		if low[at] != order[at] {
			return
		}
		component := slices.Sorted(slices.Values(path[start:]))
		path = path[:start]
		for _, member := range component {
			finished[member] = true
		}
		isCycle := len(component) > 1 || slices.Contains(g[at].waitsFor, at)
		if isCycle && !slices.ContainsFunc(component, func(member int) bool { return leadsOut[member] }) {
			knots = append(knots, component)
		}
	}
	for i := range g {
		if stuck[i] && order[i] == 0 {
			visit(i)
		}
	}
	return knots
}

// cycle returns the nodes that count on a shortest cycle from start, which is in a knot.
// It prefers a cycle on which another node counts to one on which only start does.
func (g graph) cycle(start int, stuck []bool, counts func(node int) bool) []int {
	type place struct {
		node   int
		passed bool // another node that counts
	}
	first, last := place{start, false}, place{start, true}
	cameFrom := map[place]place{first: first}
	for queue := []place{first}; len(queue) > 0 && queue[0] != last; queue = queue[1:] {
		at := queue[0]
		for _, next := range g[at.node].waitsFor {
			to := place{next, at.passed || next != start && counts(next)}
			if _, seen := cameFrom[to]; stuck[next] && !seen {
				cameFrom[to], queue = at, append(queue, to)
			}
		}
	}
	var cycle []int
	for at, found := cameFrom[last]; found && at != first; at = cameFrom[at] {
		if counts(at.node) {
			cycle = append(cycle, at.node)
		}
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}
