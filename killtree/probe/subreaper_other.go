//go:build !linux && !freebsd

package probe

func becomeSubreaper() error { return needSubreapers() }

func needSubreapers() error {
	return unavailable("this system has neither Linux's subreapers nor FreeBSD's reapers")
}
