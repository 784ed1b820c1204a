package proclist

import "fmt"

// Activity is what the threads of a process are doing. A [State] cannot tell that,
// since it may be that of one thread alone.
type Activity struct {
	// Runnable says that some thread runs, or waits for a processor.
	Runnable bool
	// Stopped says that some thread is stopped, by a signal or by its tracer.
	Stopped bool
	// Tracer is the pid of the debugger that is attached to some thread, or 0.
	// NetBSD does not tell.
	Tracer int
}

// Activity looks at each thread of the process. Even a zombie can have a tracer,
// which then keeps its parent from reaping it. Windows does not tell.
func (id ID) Activity() (Activity, error) {
	found, readErr := activity(id.PID)
	now, err := Find(id.PID)
	switch {
	case err != nil:
		return Activity{}, err
	case !id.matches(now.ID):
		return Activity{}, ErrGone
	case readErr != nil:
		return Activity{}, fmt.Errorf("threads of process %d: %w", id.PID, readErr)
	}
	return found, nil
}
