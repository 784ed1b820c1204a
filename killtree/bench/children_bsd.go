//go:build unix && !linux

package bench

func childrenOf(pid int) []int { return listedChildrenOf(pid) }
