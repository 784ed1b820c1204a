package waits

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// decodeOld reads the calls that newer processors lack.
func (r *threadReader) decodeOld(in registers) call {
	switch a := in.args; in.number {
	case unix.SYS_OPEN:
		return r.open(unix.AT_FDCWD, a[0], a[1])
	case unix.SYS_CREAT:
		return r.open(unix.AT_FDCWD, a[0], unix.O_WRONLY)
	case unix.SYS_POLL:
		return limitedInMilliseconds(r.poll(a[0], a[1]), a[2])
	case unix.SYS_EPOLL_WAIT:
		return limitedInMilliseconds(r.epoll(a[0]), a[3])
	case unix.SYS_SELECT:
		c := r.limited(r.selectOn(a), a[4])
		c.timeout += c.timeout % time.Second * 999 // its fraction is in microseconds
		return c
	case unix.SYS_PAUSE:
		return call{kind: model.WaitSignal, endless: true}
	}
	return call{}
}
