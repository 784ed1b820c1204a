package proclist

import (
	"errors"
	"syscall"
	"time"
)

// maxFetch is far above any table or argument list.
const maxFetch = 1 << 30

// fetch calls a sysctl until its answer fits. Asking for the size first would
// not do: a tree that forks outgrows the answer. A full buffer counts as too
// small, because NetBSD cuts arguments short without saying so. ENOMEM with room
// to spare does not: that is how FreeBSD says that it could not read a process's
// memory, and no buffer is large enough for it.
func fetch(size int, call func(buf []byte) (int, error)) ([]byte, error) {
	for busy := 0; ; {
		buf := make([]byte, size)
		n, err := call(buf)
		switch {
		case err == nil && n < size:
			return buf[:n], nil
		case err == nil, errors.Is(err, syscall.ENOMEM) && n >= size, errors.Is(err, syscall.ENOSPC):
			if size > maxFetch/4 {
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
