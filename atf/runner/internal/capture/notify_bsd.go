//go:build netbsd || freebsd

package capture

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// notifyOfWrites returns a channel that tells of writes to the files until stop is closed.
// A case's last line then has a chance to get out before the kernel panics, which
// it would seldom have if it waited for the next poll.
func notifyOfWrites(files []*File, stop <-chan struct{}) <-chan struct{} {
	queue, err := unix.Kqueue() // no child inherits it
	if err != nil {
		return nil
	}
	events := make([]unix.Kevent_t, len(files))
	for i, f := range files {
		unix.SetKevent(&events[i], int(f.file.Fd()), unix.EVFILT_VNODE, unix.EV_ADD|unix.EV_CLEAR)
		events[i].Fflags = unix.NOTE_WRITE
	}
	if _, err := unix.Kevent(queue, events, nil, nil); err != nil {
		unix.Close(queue)
		return nil
	}
	written := make(chan struct{})
	go func() {
		defer unix.Close(queue)
		untilNextLook := unix.NsecToTimespec(int64(50 * time.Millisecond))
		for {
			count, err := unix.Kevent(queue, nil, events, &untilNextLook)
			if err != nil && !errors.Is(err, unix.EINTR) {
				return
			}
			if count > 0 {
				select {
				case written <- struct{}{}:
				case <-stop:
				}
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	}()
	return written
}
