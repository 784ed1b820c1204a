//go:build !linux && !freebsd

package waits

import "context"

func readFiles(context.Context, int, selection) fileTable { return fileTable{state: tableRefused} }
func readLocks() []listedLock                             { return nil }
