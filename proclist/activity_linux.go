package proclist

import (
	"errors"
	"strconv"
)

func activity(pid int) (found Activity, err error) {
	dirs, err := threadDirs(pid)
	for _, dir := range dirs {
		status, err := readFile(dir + "/status")
		if errors.Is(err, ErrGone) {
			continue
		} else if err != nil {
			return found, err
		}
		if letter := statusField(status, "State"); letter != "" {
			found.Runnable = found.Runnable || linuxState(letter[0]) == Running
			found.Stopped = found.Stopped || linuxState(letter[0]) == Stopped
		}
		// The kernel names the tracer's thread.
		if thread, _ := strconv.Atoi(statusField(status, "TracerPid")); thread != 0 && found.Tracer == 0 {
			found.Tracer = thread
			tracer, _ := readFile(procDir(thread) + "/status") // it may be hidden
			if process, err := strconv.Atoi(statusField(tracer, "Tgid")); err == nil {
				found.Tracer = process
			}
		}
	}
	return found, err
}
