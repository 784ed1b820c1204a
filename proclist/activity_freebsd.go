package proclist

func activity(pid int) (found Activity, err error) {
	const expected = 16
	threads, err := records(expected, processMIB(pid, askThreads))
	for _, thread := range threads {
		found.Runnable = found.Runnable || thread.State == Running
		found.Stopped = found.Stopped || thread.State == Stopped
		found.Tracer = thread.tracer
	}
	return found, err
}
