// Package treesize chooses what a report draws of a large process tree. Describing a process
// takes time, so those who gather a tree make the same choice, to leave out what nobody will see.
package treesize

// A tree of up to MaxDrawn processes is drawn whole. Of a larger one, no more than that are
// drawn, from the first MaxLevels levels, with MaxSimilar siblings of each kind.
const (
	MaxDrawn   = 200
	MaxLevels  = 12
	MaxSimilar = 3
)

// Children gives the children of each process in a list. Both are known by their indexes.
type Children map[int][]int

// NoParent is the index whose children are the roots.
const NoParent = -1

// ChildrenOf arranges a list of processes. Only an earlier process can be a parent, so no
// input can make a cycle.
func ChildrenOf[P any](all []P, ids func(*P) (pid, parent int)) Children {
	children := Children{}
	indexOf := make(map[int]int, len(all))
	for i := range all {
		pid, parentPID := ids(&all[i])
		parent, found := indexOf[parentPID]
		if !found || parentPID == 0 {
			parent = NoParent
		}
		children[parent] = append(children[parent], i)
		indexOf[pid] = i
	}
	return children
}

// Prune keeps at most limit processes, level by level, and few of each kind: the one
// different child among a thousand workers is likely the one that matters.
func Prune[Kind comparable](children Children, limit int, kindOf func(index int) Kind) Children {
	kept := Children{}
	level := []int{NoParent}
	for range MaxLevels {
		var next []int
		for _, parent := range level {
			similar := make(map[Kind]int)
			for _, child := range children[parent] {
				kind := kindOf(child)
				if similar[kind]++; similar[kind] <= MaxSimilar && limit > 0 {
					kept[parent], next = append(kept[parent], child), append(next, child)
					limit--
				}
			}
		}
		level = next
	}
	return kept
}
