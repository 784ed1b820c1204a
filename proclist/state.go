package proclist

// State is what a process as a whole is doing.
type State uint8

// The states. A process whose first thread has ended takes the state of the
// threads that remain.
const (
	Unknown  State = iota // alive, but the system does not say more
	Running               // or ready to run
	Sleeping              // in a wait that a signal ends
	Blocked               // in a wait that a signal does not end
	Stopped               // every live thread is stopped, by a signal or a debugger
	Exiting               // on its way out; it will run no more code of its own
	Zombie                // no thread is left; only the exit status remains
)

// String returns the state's name in lower case.
func (s State) String() string {
	names := [...]string{"unknown", "running", "sleeping", "blocked", "stopped", "exiting", "zombie"}
	if int(s) >= len(names) {
		return names[Unknown]
	}
	return names[s]
}

// moreActive returns the more active of two threads' states, which is their
// process's state.
func moreActive(a, b State) State {
	if a == Unknown || b == Unknown {
		return Unknown
	}
	rank := [...]int{Zombie: 0, Exiting: 1, Stopped: 2, Sleeping: 3, Blocked: 4, Running: 5}
	if rank[b] > rank[a] {
		return b
	}
	return a
}
