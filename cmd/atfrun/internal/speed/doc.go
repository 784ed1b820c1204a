// Package speed holds the benchmarks of the real command against its peers.
// Each runs its contenders in turn, several times over, and reports ratios of
// medians, so run it once: go test -run '^$' -bench . -benchtime 1x
package speed
