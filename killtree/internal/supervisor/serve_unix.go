//go:build unix

package supervisor

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/internal/threads"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
)

const (
	// unknownExitStatus is a stand-in's exit status when it does not know the command's.
	unknownExitStatus = 125
	// quickWait is how long a job slot waits with [kernel.QuickWait] for a command's
	// exit, and then for the next request, before it waits in the ordinary way. A
	// command that exits in that time takes one message instead of two.
	quickWait = 10 * time.Millisecond
	// processors is enough to read requests while waiting for children.
	processors = 2
)

// A server is the supervisor process.
type server struct {
	config
	control int
	reader  *fileReader
	null    *os.File
	scope   *scope.Scope
	// setUpErr is why there is no scope. If set, it is the reply to every request.
	setUpErr error
	// signalThreads is how many threads package os/signal takes in this process.
	signalThreads int

	// mu is held from an operation until its message is sent, so that messages
	// follow the order of events: a root's start before its exit, Idle before a new
	// start.
	mu       sync.Mutex
	owner    *os.File
	frame    []byte // the latest message
	lastRoot *scope.Root
}

func serve(control int) {
	// Children inherit the signal mask of the thread that forks them.
	runtime.LockOSThread()
	runtime.GOMAXPROCS(processors)
	unix.CloseOnExec(control)
	nameProcess()
	for _, sig := range append(sigaction.Faults(), unix.SIGABRT) {
		sigaction.Survive(sig) // the runtime would answer with a stack dump
	}
	kernel.WakeWhenOrphaned() // in case a command has stopped us
	s := &server{control: control, signalThreads: threads.ForSignals, reader: newFileReader(control)}
	s.owner = os.NewFile(uintptr(control), "owner")
	requests := bufio.NewReaderSize(s.reader, 32<<10)
	if decode(requests, &s.config) != nil {
		syscall.Exit(unknownExitStatus)
	}
	s.setUpErr = s.setUp()
	threads.Reserve(threads.PerSupervisor + s.signalThreads)
	s.send(message{Notice: true})
	for {
		if !s.StandIn && requests.Buffered() == 0 {
			kernel.QuickWait(control, quickWait)
		}
		var r request
		if decode(requests, &r) != nil {
			s.cleanUpAfterOwner()
		}
		s.handle(r)
	}
}

func (s *server) setUp() (err error) {
	if s.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
		return err
	}
	if s.scope, err = scope.New(s.Strategy, s.Tag, scope.InSupervisor); err == nil && !s.StandIn {
		s.signalThreads = resetInheritedState()
		s.scope.QuickWait = quickWait
	}
	if err == nil && s.Expendable {
		s.scope.StartCommand = kernel.ExpendableStarter()
	}
	return err
}

func (s *server) handle(r request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var m message
	err := s.setUpErr
	if err == nil {
		m, err = s.perform(r)
	}
	m.Err = newWireError(err)
	s.send(m)
	if r.Op == opClose {
		s.exit()
	}
}

func (s *server) perform(r request) (m message, err error) {
	switch r.Op {
	case opStart:
		return s.start(r.Command)
	case opMembers:
		m.Processes, err = s.scope.Members(r.Selection)
		m.Idle = r.Selection == scope.WholeTree && len(m.Processes) == 0 && s.scope.ResetIfIdle()
	case opSignal:
		err = s.scope.Signal(int(r.Selection), r.Signal)
	case opTerminate:
		err = s.scope.Terminate(r.Selection)
	case opFreeze:
		m.Processes, err = s.scope.Freeze()
	case opThaw:
		err = s.scope.Thaw()
	case opKill:
		m.Outcome, err = s.scope.Kill(r.Selection)
		if r.Selection == scope.WholeTree && len(m.Outcome.Survivors) == 0 {
			s.awaitLastRoot()
			m.Idle = s.scope.ResetIfIdle()
		}
	case opSetLimits:
		m.Enforced = s.scope.SetLimits(r.Limits)
	case opClose:
		s.awaitLastRoot()
		err = s.scope.Close()
	}
	return m, err
}

// awaitLastRoot gives the goroutine that waits for a killed root time to learn of it.
func (s *server) awaitLastRoot() {
	if s.lastRoot != nil {
		select {
		case <-s.lastRoot.Done():
		case <-time.After(time.Second):
		}
	}
}

func (s *server) start(c command) (message, error) {
	files, err := s.filesFor(c)
	defer func() {
		for _, file := range files {
			if file != os.Stdin {
				file.Close()
			}
		}
	}()
	if err != nil {
		return message{}, err
	}
	placed, err := s.arrangeFiles(files, c.Attached)
	if err != nil {
		return message{}, err
	}
	var attr syscall.SysProcAttr
	if c.Attr != "" {
		if err := json.Unmarshal([]byte(c.Attr), &attr); err != nil {
			return message{}, err
		}
	}
	attr.Setsid = attr.Setsid || !s.StandIn
	if s.StandIn && attr.Foreground && (attr.Ctty == 1 || attr.Ctty == 2) {
		attr.Ctty = int(placed[attr.Ctty].Fd()) // with Foreground it is this process's number
	}
	var signals chan os.Signal
	if s.StandIn {
		signals = prepareSignals(c.Ignored)
	}
	root, err := s.scope.StartWithRetries(func() *exec.Cmd {
		return &exec.Cmd{
			Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir, SysProcAttr: &attr,
			Stdin: placed[0], Stdout: placed[1], Stderr: placed[2], ExtraFiles: placed[3:],
		}
	})
	if err != nil {
		return message{Idle: s.scope.ResetIfIdle()}, err
	}
	if s.lastRoot = root; s.StandIn {
		s.detachFromOwner(root, signals)
	}
	if !s.StandIn && root.Exited() {
		return s.exitOf(root), nil
	}
	go s.announceExit(root)
	return message{Root: root.ID}, nil
}

var errOutOfFiles = errors.New("the supervisor has run out of file descriptors")

// filesFor returns the command's files, which the caller closes even if there is an error.
func (s *server) filesFor(c command) ([]*os.File, error) {
	if !s.StandIn {
		return s.reader.takeFiles(), nil
	}
	output, err := s.takeOutput(c.Output)
	return append([]*os.File{os.Stdin, output[0], output[1]}, s.extraFiles()...), err
}

// arrangeFiles puts each file at its descriptor number, from 0 up.
func (s *server) arrangeFiles(files []*os.File, attached []bool) ([]*os.File, error) {
	if s.StandIn {
		return files, nil
	}
	placed := make([]*os.File, len(attached))
	for fd, isAttached := range attached {
		switch {
		case isAttached && len(files) == 0:
			return nil, errOutOfFiles
		case isAttached:
			placed[fd], files = files[0], files[1:]
		case fd <= 2:
			placed[fd] = s.null
		}
	}
	return placed, nil
}

func (s *server) exitOf(root *scope.Root) message {
	status, err := root.Status()
	return message{Root: root.ID, Exited: true, Status: status, StatusErr: newWireError(err).Text, Idle: s.scope.ResetIfIdle()}
}

func (s *server) announceExit(root *scope.Root) {
	<-root.Done()
	s.mu.Lock()
	m := s.exitOf(root)
	m.Notice = true
	s.send(m)
	s.mu.Unlock()
	if s.StandIn {
		s.exitWhenIdle(m.Idle)
	}
}

// send ignores failure: the owner is dead then, and the next read finds that out.
func (s *server) send(m message) {
	if m.Idle { // the client will not ask for a Kill
		m.Outcome.Warnings = append(m.Outcome.Warnings, s.scope.TakeWarnings()...)
	}
	if s.scope != nil {
		m.Account = s.scope.TakeAccount()
	}
	s.frame = encode(&m, s.frame)
	_, _ = s.owner.Write(s.frame)
}

// cleanUpAfterOwner ends the tree after the owner has died, and exits. It ignores
// errors, as there is nobody to report them to.
func (s *server) cleanUpAfterOwner() {
	s.mu.Lock()
	if s.scope != nil {
		_, _ = s.scope.Kill(scope.WholeTree)
		_ = s.scope.Close()
	}
	if len(s.Epilogue) > 0 {
		_ = syscall.Exec(s.Epilogue[0], s.Epilogue, os.Environ())
	}
	s.exit()
}

// exit bypasses os.Exit, whose hooks (coverage, the race detector's pause)
// belong to the host program's own run.
func (s *server) exit() {
	if !s.StandIn {
		syscall.Exit(0)
	}
	if s.lastRoot != nil && s.lastRoot.Exited() {
		if status, err := s.lastRoot.Status(); err == nil {
			exitWithStatus(status)
		}
	}
	syscall.Exit(unknownExitStatus)
}
