package check

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

const (
	// maxShown is how much of a stream a failure prints.
	maxShown = 1 << 20
	// exitUnstartable is the exit code of a command that could not be started.
	exitUnstartable = 127
	// captureMode lets a command open /dev/stdout again, as its umask allows.
	captureMode = 0o644
)

// A stream is what a command wrote to stdout or stderr. It is a file, because reading
// a pipe would wait for a background child that keeps it open. Unless a runner
// asks for one, the file has no name, so that the command cannot see it and it is not
// left behind if atf-check is killed.
type stream struct {
	name string
	file *os.File
	path string // if it has one
	size int64  // when the command ended; a background child may write more
}

type result struct {
	status         exitStatus
	stdout, stderr *stream
}

func execute(command []string) (_ *result, err error) {
	r := &result{stdout: &stream{name: "stdout"}, stderr: &stream{name: "stderr"}}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	streams := []*stream{r.stdout, r.stderr}
	for _, s := range streams {
		if err = s.open(); err != nil {
			return nil, fmt.Errorf("cannot make a file for the command's %s: %w (set TMPDIR to a writable directory)", s.name, err)
		}
	}
	if r.status, err = spawn(command, r.stdout.file, r.stderr.file); err != nil {
		return nil, err
	}
	for _, s := range streams {
		info, err := s.file.Stat()
		if err != nil {
			return nil, err
		}
		s.size = info.Size()
	}
	return r, nil
}

// reportStartFailure makes a failure to start look as if the command had reported it.
func reportStartFailure(name, cause string, stderr io.Writer) exitStatus {
	fmt.Fprintf(stderr, "execvp(%s) failed: %s\n", name, cause)
	return exitStatus{number: exitUnstartable}
}

func (r *result) close() {
	for _, s := range []*stream{r.stdout, r.stderr} {
		s.file.Close()
		if s.path != "" {
			_ = os.Remove(s.path) // the runner removes its directory
		}
	}
}

func (s *stream) open() (err error) {
	if dir := os.Getenv(hostshell.CaptureVariable); dir != "" {
		// This fails in a check that runs as another user, or in a chroot.
		path := dir + "/" + hostshell.CaptureName(os.Getpid(), s.name)
		if s.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, captureMode); err == nil {
			s.path = path
			return nil
		}
	}
	s.file, err = captureFile()
	return err
}

func (s *stream) reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

func (s *stream) show(log io.Writer) {
	var text io.Reader = s.reader()
	if s.size > maxShown {
		text = io.MultiReader(
			io.NewSectionReader(s.file, 0, maxShown/2),
			strings.NewReader(fmt.Sprintf("\n[%d bytes of %s left out]\n", s.size-maxShown, s.name)),
			io.NewSectionReader(s.file, s.size-maxShown/2, maxShown/2))
	}
	_, _ = io.Copy(log, text) // the check has failed already
}

func (s *stream) save(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, s.reader())
	return errors.Join(err, file.Close())
}
