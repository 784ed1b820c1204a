package atf

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/waitstatus"
)

// Want says how a command is to end. The zero value is that of atf-check: exit
// status 0 and nothing on either stream.
type Want struct {
	// Code is the exit status, or [AnyCode].
	Code int
	// Signal, if set, is to end the command instead.
	Signal os.Signal
	// Stdout and Stderr check the streams; nil requires a stream to be empty.
	Stdout, Stderr Matcher
}

// Check runs a command and returns what it wrote. If that or its status is not
// what is wanted, the case fails and ends, with both streams shown.
//
// The command's Stdout and Stderr must not be set. They go to files, so Check
// does not wait for a daemon that the command leaves behind. The output is then read
// into memory, and compared as it is, CRLF included.
func (t *T) Check(cmd *exec.Cmd, want Want) (stdout, stderr string) {
	command := quoteCommand(cmd.Args)
	t.Log("running", command)
	stdout, stderr, err := capture(cmd)
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	var problems []string
	if got, wanted := describeStatus(cmd.ProcessState), want.describeStatus(); !want.allows(cmd.ProcessState) {
		problems = append(problems, fmt.Sprintf("%s, want %s", got, wanted))
	}
	if err := want.Stdout.orEmpty()(stdout); err != nil {
		problems = append(problems, "stdout "+err.Error())
	}
	if err := want.Stderr.orEmpty()(stderr); err != nil {
		problems = append(problems, "stderr "+err.Error())
	}
	if len(problems) > 0 {
		showStream("stdout", stdout)
		showStream("stderr", stderr)
		t.Fatalf("%s: %s", command, strings.Join(problems, "; "))
	}
	return stdout, stderr
}

func (w Want) allows(state *os.ProcessState) bool {
	if signal := terminatingSignal(state); signal != nil || w.Signal != nil {
		return signal == w.Signal
	}
	return w.Code == AnyCode || w.Code == waitstatus.ExitCode(statusOf(state))
}

func (w Want) describeStatus() string {
	switch {
	case w.Signal != nil:
		return describeSignal(w.Signal)
	case w.Code == AnyCode:
		return "an exit"
	}
	return fmt.Sprintf("exit status %d", w.Code)
}

func describeStatus(state *os.ProcessState) string {
	if signal := terminatingSignal(state); signal != nil {
		return describeSignal(signal)
	}
	return fmt.Sprintf("exit status %d", waitstatus.ExitCode(statusOf(state)))
}

func statusOf(state *os.ProcessState) syscall.WaitStatus { return state.Sys().(syscall.WaitStatus) }

func describeSignal(signal os.Signal) string { return fmt.Sprintf("signal %d (%v)", signal, signal) }

// capture runs a command to its end, whatever its status.
func capture(cmd *exec.Cmd) (stdout, stderr string, err error) {
	if cmd.Stdout != nil || cmd.Stderr != nil {
		return "", "", errors.New("the command's Stdout or Stderr is already set")
	}
	var files [2]*os.File
	for i := range files {
		if files[i], err = os.CreateTemp("", "atf-check-"); err != nil {
			return "", "", err
		}
		// Remove the name now if the system allows it, so that the command does not see
		// the file in its temporary directory.
		if os.Remove(files[i].Name()) != nil {
			defer os.Remove(files[i].Name())
		}
		defer files[i].Close()
	}
	cmd.Stdout, cmd.Stderr = files[0], files[1]
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return "", "", err
	}
	if err := waitstatus.KillIfStopped(cmd.ProcessState.Pid(), statusOf(cmd.ProcessState)); err != nil {
		return "", "", err
	}
	stdout, outErr := contentOf(files[0])
	stderr, errErr := contentOf(files[1])
	return stdout, stderr, errors.Join(outErr, errErr)
}

// contentOf reads a file without moving the offset, which a daemon may share.
func contentOf(file *os.File) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	var content strings.Builder
	_, err = io.Copy(&content, io.NewSectionReader(file, 0, info.Size()))
	return content.String(), err
}

func showStream(name, content string) {
	if content != "" {
		printMessage(os.Stderr, "the command's "+name+":\n"+content)
	}
}

func quoteCommand(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; !isWord(arg) || strings.ContainsAny(arg, `"'`) {
			words[i] = fmt.Sprintf("%q", arg)
		}
	}
	return strings.Join(words, " ")
}
