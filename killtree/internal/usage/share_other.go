//go:build !linux

package usage

// ownShare counts shared pages in full, since only Linux tells how they are shared.
func ownShare(_ int, resident uint64) uint64 { return resident }
