//go:build linux || freebsd

package probe

import "github.com/atfrun/atfrun/killtree/internal/kernel"

func needSubreapers() error { return nil }

// becomeSubreaper asks for what FreeBSD calls a reaper.
func becomeSubreaper() error {
	if err := kernel.BecomeSubreaper(); err != nil {
		return unavailable("becoming a subreaper is refused: " + err.Error())
	}
	return nil
}
