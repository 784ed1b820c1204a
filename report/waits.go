package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// waitNotes says what a process waited for, and where a leak can be found.
func waitNotes(p *model.Process, limits textLimits) []line {
	var lines []line
	add := func(tone tone, words string) { lines = append(lines, line{{tone, limits.clip(text.Line(words))}}) }
	if p.Load > 0 {
		add(plain, fmt.Sprintf("running, busy: using %d%% of a processor", p.Load))
	}
	waits := p.Waits
	if !limits.isFull() && hasOnlyGoThreads(p) {
		waits = withoutScheduler(waits)
	}
	var idle []string
	for i, wait := range waits {
		switch words := threadsOf(wait) + waitWords(wait, p.Dir); {
		case wait.Kind == model.WaitRunning && wait.Threads == 0 && p.Load > 0:
		case i > 0 && isIdle(wait):
			idle = append(idle, words)
		default:
			add(choose(wait.Kind == model.WaitChild, faint, plain), words)
		}
	}
	if len(idle) > 0 {
		add(faint, strings.Join(idle, "; "))
	}
	var listens, connections []string
	for _, s := range p.Sockets {
		if s.Listening {
			listens = append(listens, socketName(s, s.Local, p.Dir))
		} else {
			connections = append(connections, socketName(s, s.Remote, p.Dir))
		}
	}
	if len(listens) > 0 {
		add(plain, "listening on "+strings.Join(listens, ", "))
	}
	if len(connections) > 0 {
		add(plain, "connected to "+strings.Join(connections, ", "))
	}
	if p.Dir != "" && len(p.Waits) == 0 {
		add(faint, "in directory "+p.Dir)
	}
	return lines
}

// hasOnlyGoThreads reports whether a process's threads are only those of Go's scheduler: its
// goroutines say where it was, or it is atfrun itself.
func hasOnlyGoThreads(p *model.Process) bool {
	return path.Base(p.Exe) == "atfrun" || len(p.Argv) > 0 && path.Base(p.Argv[0]) == "atf-check" ||
		slices.ContainsFunc(p.Stacks, func(s model.Stack) bool { return s.Kind == model.GoroutineStack && len(ownFrames(s)) > 0 })
}

// withoutScheduler keeps the waits of a Go program that name a file or a process. It drops
// their threads and timeouts, which Go's scheduler chose and the program did not.
func withoutScheduler(waits []model.Wait) []model.Wait {
	waits = slices.DeleteFunc(slices.Clone(waits), isIdle)
	for i := range waits {
		waits[i].Threads, waits[i].Timeout = 0, 0
	}
	return waits
}

// isIdle reports whether a wait is one in which a runtime keeps its spare threads.
func isIdle(wait model.Wait) bool {
	return slices.Contains([]model.WaitKind{model.WaitOther, model.WaitFutex, model.WaitSleep}, wait.Kind) ||
		wait.Kind == model.WaitPoll && len(wait.Files) == 0
}

func threadsOf(wait model.Wait) string {
	switch {
	case wait.Threads == 0:
		return ""
	case wait.Threads == 1 && wait.Thread != 0:
		return fmt.Sprintf("thread %d ", wait.Thread)
	}
	return text.Count(wait.Threads, "thread") + " "
}

// waitWords describes a wait. Paths under dir are given from there.
func waitWords(wait model.Wait, dir string) string {
	words := activityWords(wait, dir)
	switch {
	case wait.Remaining > 0:
		return words + ", with " + text.Duration(wait.Remaining) + " left"
	case wait.Timeout > 0 && wait.Kind == model.WaitSleep:
		return words + " of " + text.Duration(wait.Timeout)
	case wait.Timeout > 0:
		return words + ", for at most " + text.Duration(wait.Timeout)
	}
	return words
}

func activityWords(wait model.Wait, dir string) string {
	switch wait.Kind {
	case model.WaitRunning:
		return "running"
	case model.WaitStopped:
		return "stopped by " + cmp.Or(wait.Signal, "a signal")
	case model.WaitTraced:
		return "stopped by a debugger" + partiesAfter(", ", wait.For)
	case model.WaitChild:
		if len(wait.For.First) == 0 {
			return "waiting for a child"
		}
		return partiesAfter(choose(len(wait.For.First) == 1, "waiting for child ", "waiting for children "), wait.For)
	case model.WaitMutex:
		return "waiting for a mutex" + partiesAfter(" held by ", wait.For)
	case model.WaitJoin:
		return "waiting for the end" + partiesAfter(" of ", wait.For)
	case model.WaitFutex:
		return "waiting on a futex (a lock or condition)"
	case model.WaitSleep:
		return "sleeping on a timer"
	case model.WaitSignal:
		return "waiting for a signal" + partiesAfter(", or for the exit of ", wait.For)
	case model.WaitLock:
		return lockWords(wait, dir)
	case model.WaitOpen:
		return openWords(wait, dir)
	case model.WaitRead:
		return "reading" + filesAfter(" from ", wait, dir)
	case model.WaitWrite:
		return "writing" + filesAfter(" to ", wait, dir)
	case model.WaitAccept:
		return "waiting for a connection" + filesAfter(" on ", wait, dir)
	case model.WaitConnect:
		return "connecting" + filesAfter(" to ", wait, dir)
	case model.WaitPoll:
		return "waiting for events" + filesAfter(" on ", wait, dir)
	}
	return "in another wait"
}

func lockWords(wait model.Wait, dir string) string {
	kind := map[model.LockKind]string{model.LockFlock: " (flock)", model.LockPOSIX: " (POSIX)", model.LockOFD: " (OFD)"}[wait.Lock]
	words := "waiting for a " + choose(wait.Shared, "shared ", "") + "file lock" + kind
	for i, file := range wait.Files {
		words += choose(i == 0, choose(wait.Guessed, ", probably on ", " on "), "; or on ") + cmp.Or(pathFrom(dir, file.Path), "a file"+fdOf(file)) + partiesAfter(", held by ", file.Holders)
	}
	return words
}

func openWords(wait model.Wait, dir string) string {
	if len(wait.Files) == 0 || wait.Guessed {
		return "opening a FIFO, whose other end nobody has open"
	}
	file := wait.Files[0]
	if file.Kind != model.FileFIFO {
		return "opening " + pathFrom(dir, file.Path)
	}
	return "opening " + fifoName(file, dir) + choose(file.Writing, " to write, but it has no reader", " to read, but it has no writer")
}

func fifoName(file model.WaitedFile, dir string) string {
	return choose(file.Path == "", "a FIFO", "FIFO "+pathFrom(dir, file.Path))
}

func filesAfter(lead string, wait model.Wait, dir string) string {
	var files []string
	for _, file := range wait.Files {
		// A poll may list a file once for each direction.
		if words := fileWords(file, wait.Kind, dir); !slices.Contains(files, words) {
			files = append(files, words)
		}
	}
	if wait.MoreFiles > 0 {
		files = append(files, text.Count(wait.MoreFiles, "more file"))
	}
	switch {
	case len(files) == 0:
		return ""
	case wait.Guessed:
		lead = ", probably" + lead
	}
	return lead + strings.Join(files, "; or ")
}

func fdOf(file model.WaitedFile) string {
	return choose(file.FD < 0, "", fmt.Sprintf(" (fd %d)", file.FD))
}

func fileWords(file model.WaitedFile, in model.WaitKind, dir string) string {
	// A poll may watch a pipe that has room, only to see its reader go.
	fd, full := fdOf(file), choose(in == model.WaitWrite, "full ", "")
	otherEnd := partiesAfter(choose(file.Writing, ", whose reading end is held by ", ", whose writing end is held by "), file.Holders)
	switch file.Kind {
	case model.FilePipe:
		return "a " + full + "pipe" + fd + otherEnd
	case model.FileFIFO:
		if file.Path == "" {
			return "a " + full + "FIFO" + fd + otherEnd
		}
		return full + fifoName(file, dir) + fd + otherEnd
	case model.FileSocket:
		return socketWords(file, in, dir)
	case model.FileTerminal:
		return choose(file.Path == "", "a terminal", "terminal "+file.Path) + fd
	case model.FileTimer:
		return "a timer" + fd
	case model.FileSignals:
		return "signals" + fd
	case model.FileEvent:
		return "an event counter" + fd
	case model.FileProcess:
		return cmp.Or(partiesAfter("the exit of ", file.Holders), "the exit of a process")
	}
	return cmp.Or(pathFrom(dir, file.Path), "a file") + fd
}

func socketWords(file model.WaitedFile, in model.WaitKind, dir string) string {
	s, fd := file.Socket, fdOf(file)
	var words string
	switch {
	case s.Listening:
		return choose(in == model.WaitAccept, "", "listening ") + socketName(s, s.Local, dir) + fd
	case s.Remote != "":
		words = socketName(s, s.Remote, dir) + fd
	default:
		words = choose(s.Local == "", "", "its own ") + socketName(s, s.Local, dir) + fd
	}
	switch {
	case s.Unaccepted:
		return words + partiesAfter(", served by ", file.Holders) + ", which has not accepted the connection"
	case s.Unread > 0:
		return words + partiesAfter(", whose other end is held by ", file.Holders) + ", with " + text.Bytes(uint64(s.Unread)) + " unread there"
	}
	return words + partiesAfter(", whose other end is held by ", file.Holders)
}

func socketName(s model.Socket, address, dir string) string {
	name := map[model.SocketKind]string{model.SocketTCP: "TCP ", model.SocketUDP: "UDP ", model.SocketUnix: "Unix "}[s.Protocol]
	switch {
	case address == "":
		return "a " + name + "socket"
	case s.Protocol == model.SocketUnix:
		return "Unix socket " + pathFrom(dir, address)
	}
	return name + address
}

func pathFrom(dir, path string) string {
	if dir == "" {
		return path
	}
	return strings.TrimPrefix(path, dir+"/")
}

// partiesAfter returns lead and the parties, or "" if there are none.
func partiesAfter(lead string, parties model.Parties) string {
	var names []string
	for _, party := range parties.First {
		about := party.Name
		if party.Outside {
			about = strings.TrimPrefix(about+", outside the tree", ", ")
		}
		switch {
		case party.Thread != 0:
			names = append(names, fmt.Sprintf("thread %d", party.Thread))
		case about == "":
			names = append(names, fmt.Sprint(party.PID))
		default:
			names = append(names, fmt.Sprintf("%d (%s)", party.PID, about))
		}
	}
	if parties.More > 0 {
		names = append(names, fmt.Sprintf("%d more", parties.More))
	}
	switch last := len(names) - 1; last {
	case -1:
		return ""
	case 0:
		return lead + names[0]
	default:
		return lead + strings.Join(names[:last], ", ") + " and " + names[last]
	}
}
