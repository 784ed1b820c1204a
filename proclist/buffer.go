package proclist

import (
	"errors"
	"syscall"
	"time"
)

// maxBufferSize is far above any table or argument list.
const maxBufferSize = 1 << 30

// readGrowing calls a sysctl with a growing buffer until the answer fits. Asking
// for the size first would not do, since a tree that forks outgrows that size. A
// full buffer counts as too small, because NetBSD cuts arguments short without
// saying so. ENOMEM with room to spare does not count: FreeBSD returns it when it
// could not read a process's memory, and a larger buffer would not help.
func readGrowing(size int, call func(buf []byte) (int, error)) ([]byte, error) {
	for busy := 0; ; {
		buf := make([]byte, size)
		n, err := call(buf)
		switch {
		case err == nil && n < size:
			return buf[:n], nil
		case err == nil, errors.Is(err, syscall.ENOMEM) && n >= size, errors.Is(err, syscall.ENOSPC):
			if size > maxBufferSize/4 {
				return nil, syscall.ENOMEM
			}
			size *= 4
		case errors.Is(err, syscall.EBUSY) && busy < 20: // it is in the middle of an exec
			busy++
			time.Sleep(time.Millisecond)
		default:
			return nil, err
		}
	}
}
