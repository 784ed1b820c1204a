//go:build unix

package supervisor

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/killtree/internal/scope"
)

// Launch starts a supervisor for a job slot, in a session of its own.
func Launch(strategy scope.Strategy, epilogue []string, expendable bool) (*Client, error) {
	stderr, firstLine, err := stderrPipe()
	if err != nil {
		return nil, cannotLaunch(err)
	}
	defer stderr.Close()
	process := &exec.Cmd{Stderr: stderr, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	registry.prepareForOrphans()
	socket, err := spawn(process, inheritsIgnoredSignals())
	if err != nil {
		return nil, err
	}
	return newClient(process, socket, config{Strategy: strategy, Tag: scope.NewTag(), Epilogue: epilogue, Expendable: expendable}, firstLine), nil
}

// stderrPipe returns a stderr for a supervisor, and a function that waits for its first
// line. When Go's runtime crashes, that line says why.
func stderrPipe() (*os.File, func() string, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	firstLine := make(chan string, 1)
	go func() {
		defer reader.Close()
		line, _ := bufio.NewReaderSize(reader, 256).ReadSlice('\n')
		firstLine <- strings.TrimSpace(string(line))
		_, _ = io.Copy(io.Discard, reader)
	}()
	return writer, func() string { return <-firstLine }, nil
}

// Start has the supervisor start cmd, of which only the description is used, as
// the leader of a new session.
func (c *Client) Start(cmd *exec.Cmd) (*scope.Root, error) {
	description, err := describe(cmd)
	if err != nil {
		return nil, err
	}
	files, err := filesOf(cmd)
	if err != nil {
		return nil, err
	}
	var fds []int
	for _, file := range files {
		description.Attached = append(description.Attached, file != nil)
		if file != nil {
			fds = append(fds, int(file.Fd()))
		}
	}
	defer runtime.KeepAlive(files)
	return c.start(description, fds)
}

// StandIn starts cmd with a supervisor in its place: cmd.Process is the
// supervisor, which ends as the command did. The caller waits for cmd after
// closing the client, unless there is an error.
//
// A Go program takes milliseconds to start, so StandIn calls strategy during that time.
func StandIn(cmd *exec.Cmd, strategy func() scope.Strategy, expendable bool) (*Client, *scope.Root, error) {
	if cmd.Err != nil || cmd.Process != nil {
		return nil, nil, cmd.Start() // it fails with its own error, and closes its pipes
	}
	description, err := describe(cmd)
	if err != nil {
		return nil, nil, err
	}
	path, args, env, dir, attr, extra := cmd.Path, cmd.Args, cmd.Env, cmd.Dir, cmd.SysProcAttr, cmd.ExtraFiles
	stdout, stderr := cmd.Stdout, cmd.Stderr
	defer func() {
		cmd.Path, cmd.Args, cmd.Env, cmd.Dir, cmd.SysProcAttr, cmd.ExtraFiles = path, args, env, dir, attr, extra
		cmd.Stdout, cmd.Stderr = stdout, stderr
	}()
	ownStderr, firstLine, err := stderrPipe()
	if err != nil {
		return nil, nil, cannotLaunch(err)
	}
	defer ownStderr.Close()
	tag := scope.NewTag()
	routes, fds, err := divertOutput(cmd, tag, ownStderr)
	for _, fd := range fds {
		defer unix.Close(fd)
	}
	if err != nil {
		return nil, nil, err
	}
	description.Output = routes
	// The socket must not take the number of a descriptor that this process
	// inherited and the command expects, such as make's job server.
	cmd.Dir, cmd.SysProcAttr, cmd.ExtraFiles = "", nil, slices.Clip(extra)
	for fd := 3 + len(extra); inherited(fd); fd++ {
		duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, nil, os.NewSyscallError("dup", err)
		}
		file := os.NewFile(uintptr(duplicate), "inherited")
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	registry.prepareForOrphans() // first, so that under a limit it is the supervisor that lacks threads
	socket, err := spawn(cmd, false)
	if err != nil {
		return nil, nil, err
	}
	c := newClient(cmd, socket, config{Strategy: strategy(), Tag: tag, StandIn: true, Expendable: expendable}, firstLine)
	description.Ignored = sigaction.AllIgnored()
	root, err := c.start(description, fds)
	if err != nil {
		_ = c.Close() // err says more than either can
		release(cmd)
		return nil, nil, err
	}
	return c, root, nil
}

// release waits for a stand-in whose command did not start, so that the caller has cmd
// to itself again. It gives up on one that is held, as by a Stdin that blocks.
func release(cmd *exec.Cmd) {
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// spawn makes process a supervisor, starts it, and returns the owner's end of its socket.
func spawn(process *exec.Cmd, withDefaultSignals bool) (*os.File, error) {
	path, err := executable()
	if err != nil {
		return nil, cannotLaunch(err)
	}
	ownerEnd, supervisorEnd, err := socketPair()
	if err != nil {
		return nil, cannotLaunch(err)
	}
	defer supervisorEnd.Close()
	process.Path = path
	process.Args = []string{processName, controlFlag + strconv.Itoa(3+len(process.ExtraFiles))}
	if withDefaultSignals {
		process.Args = append(process.Args, restartFlag)
	}
	process.Env = os.Environ()
	process.ExtraFiles = append(process.ExtraFiles, supervisorEnd)
	if err := registry.start(process); err != nil {
		ownerEnd.Close()
		return nil, cannotLaunch(err)
	}
	return ownerEnd, nil
}

// A launchError says why a supervisor could not be started. [errors.Is] matches its
// errno, so that a caller can wait for a resource. [errors.As] does not, so that no
// caller mistakes it for a failure to start the command.
type launchError struct {
	text  string
	errno syscall.Errno
}

func (e launchError) Error() string { return e.text }

func (e launchError) Is(target error) bool {
	errno, ok := target.(syscall.Errno)
	return ok && errno == e.errno && (errno == syscall.EAGAIN || errno == syscall.ENOMEM || errno == syscall.ENFILE)
}

func cannotLaunch(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err
	}
	return launchError{"cannot start a supervisor: " + err.Error(), errno}
}

// endedAtLaunch is the error of a supervisor that ended before it could serve. One that
// gets no thread crashes, and one that gets no memory is killed.
func (c *Client) endedAtLaunch(status syscall.WaitStatus) error {
	const runtimeCrash = 2
	err := launchError{text: "cannot start a supervisor: it ended with " + c.describeEnd(status)}
	if !c.unreaped && (status.ExitStatus() == runtimeCrash || status.Signal() == syscall.SIGKILL) {
		err.errno = syscall.EAGAIN
	}
	return err
}

func describe(cmd *exec.Cmd) (command, error) {
	description := command{Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir}
	if cmd.Env == nil {
		description.Env = cmd.Environ()
	}
	if cmd.Err != nil || cmd.SysProcAttr == nil {
		return description, cmd.Err
	}
	attr, err := json.Marshal(cmd.SysProcAttr)
	description.Attr = string(attr)
	return description, errors.Join(err, checkSendable(cmd.SysProcAttr))
}

// filesOf returns the command's descriptors by number, nil where it has none.
func filesOf(cmd *exec.Cmd) ([]*os.File, error) {
	stdin, isFile := cmd.Stdin.(*os.File)
	allFiles := isFile || cmd.Stdin == nil
	files := []*os.File{stdin}
	for _, stream := range []io.Writer{cmd.Stdout, cmd.Stderr} {
		file, isFile := stream.(*os.File)
		files, allFiles = append(files, file), allFiles && (isFile || stream == nil)
	}
	if files = append(files, cmd.ExtraFiles...); !allFiles || len(files) > maxFiles {
		return nil, fmt.Errorf("%s: a supervisor takes only files as streams, and at most %d", cmd.Path, maxFiles)
	}
	return files, nil
}
