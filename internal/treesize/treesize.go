// Package treesize says how much of a process tree a report draws. Describing a process takes
// time, so those who gather a tree use the same limits to leave out what nobody will see.
package treesize

// A tree of up to MaxDrawn processes is drawn whole. Of a larger one, no more than that are
// drawn, from the first MaxLevels levels, with MaxSimilar siblings of each kind.
const (
	MaxDrawn   = 200
	MaxLevels  = 12
	MaxSimilar = 3
)
