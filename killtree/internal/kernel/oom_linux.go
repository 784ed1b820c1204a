package kernel

import (
	"os/exec"

	"golang.org/x/sys/unix"
)

// ExpendableStarter returns a function that starts a command as the first choice of
// the kernel's OOM killer, and all its descendants with it. Calls must not overlap.
// If the caller may not change its own score, the function is [exec.Cmd.Start].
//
// A child inherits the score, so the caller takes it on from the fork to the exec. To
// set it on the child afterwards would miss the child's first children. Any process
// may raise its score, and lower it again to where it was.
func ExpendableStarter() func(*exec.Cmd) error {
	fd, err := unix.Open("/proc/self/oom_score_adj", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return (*exec.Cmd).Start
	}
	own, highest := make([]byte, 16), []byte("1000")
	n, err := unix.Read(fd, own)
	if err != nil {
		unix.Close(fd)
		return (*exec.Cmd).Start
	}
	return func(cmd *exec.Cmd) error {
		if _, err := unix.Write(fd, highest); err == nil {
			defer unix.Write(fd, own[:n]) //nolint:errcheck // it is allowed if the first write was
		}
		return cmd.Start()
	}
}
