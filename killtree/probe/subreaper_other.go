//go:build !linux

package probe

func becomeSubreaper() error {
	return unavailable("this system has no PR_SET_CHILD_SUBREAPER")
}
