//go:build unix

package guard

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// witnessPatience bounds the wait for a witness that is stopped.
const witnessPatience = 2 * time.Second

// A witness is an idle shell that prints the number of each [passedOn] signal that it
// gets, and a newline for each that it reads. It exits at the end of its stdin, and so
// at the latest when we do.
type witness struct {
	cmd *exec.Cmd
	// We keep both ends of its stdin, so that asking a dead witness brings no SIGPIPE.
	stdin, questions *os.File
	answers          *os.File
	lines            *bufio.Reader
}

// startWitness returns nil if it cannot.
func startWitness() *witness {
	var script strings.Builder
	for _, sig := range passedOn() {
		fmt.Fprintf(&script, `trap 'printf "%d "; got=1' %[1]d; `, sig)
	}
	// A signal makes read fail too.
	script.WriteString(`while { read line && echo; } || [ "$got" ]; do got=; done`)
	w := &witness{cmd: exec.Command("/bin/sh", "-c", script.String(), "atfrun-witness")}
	var stdout *os.File
	var stdinErr, stdoutErr error
	w.stdin, w.questions, stdinErr = os.Pipe()
	w.answers, stdout, stdoutErr = os.Pipe()
	defer stdout.Close()
	w.cmd.Stdin, w.cmd.Stdout, w.cmd.Env = w.stdin, stdout, []string{}
	if stdinErr != nil || stdoutErr != nil || w.cmd.Start() != nil {
		w.closePipes()
		return nil
	}
	w.lines = bufio.NewReader(w.answers)
	return w
}

// ask returns the signals that the witness got since it was last asked. A shell runs
// the trap of a pending signal before its next command, and so before the newline.
func (w *witness) ask() (got []os.Signal, err error) {
	_, _ = w.questions.WriteString("\n") // without it there is no answer either
	_ = w.answers.SetReadDeadline(time.Now().Add(witnessPatience))
	line, err := w.lines.ReadString('\n')
	for word := range strings.FieldsSeq(line) {
		if number, err := strconv.Atoi(word); err == nil {
			got = append(got, syscall.Signal(number))
		}
	}
	return got, err
}

// close kills the witness only while that still holds its pipe. Otherwise
// [killtree.AdoptOrphans] may have reaped it, and its pid may be a stranger's.
func (w *witness) close() {
	_ = w.questions.Close()
	_ = w.answers.SetReadDeadline(time.Now().Add(witnessPatience))
	if _, err := io.Copy(io.Discard, w.answers); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = w.cmd.Process.Kill()
	}
	_ = w.cmd.Wait()
	w.closePipes()
}

func (w *witness) closePipes() {
	for _, end := range []*os.File{w.stdin, w.questions, w.answers} {
		_ = end.Close()
	}
}
