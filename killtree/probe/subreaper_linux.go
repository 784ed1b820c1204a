package probe

import "golang.org/x/sys/unix"

func becomeSubreaper() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return unavailable("PR_SET_CHILD_SUBREAPER is refused: " + err.Error())
	}
	return nil
}
