//go:build darwin || netbsd

package proclist

// activity needs no more than the state, which here is that of the busiest thread.
func activity(pid int) (Activity, error) {
	k, err := findRecord(pid)
	return Activity{Runnable: k.State == Running, Stopped: k.State == Stopped, Tracer: k.tracer}, err
}
