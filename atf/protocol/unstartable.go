package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/shebang"
)

// Unlistable returns the case that stands for a program whose [ListInvocation]
// could not be started. The reason is as for [Unstartable].
func Unlistable(p *model.Program, startErr error) model.Case {
	return listFailureCase(p, Unstartable(p, startErr).Reason, model.Output{})
}

// Unstartable returns the verdict on a case whose program could not be started. The
// reason is kyua's, followed by the cause: the kernel's errors mislead. For a
// missing interpreter, the kernel says that the program itself does not exist.
func Unstartable(p *model.Program, startErr error) model.Outcome {
	var reason, cause string
	switch {
	case p.Dir != "" && isMissing(p.Dir):
		reason, cause = "Cannot start test program", "its directory "+p.Dir+" does not exist"
	case errors.Is(startErr, fs.ErrNotExist):
		reason, cause = "Cannot find test program", whyNotFound(p.Path)
	case errors.Is(startErr, fs.ErrPermission):
		reason, cause = "Permission denied to run test program", whyDenied(p.Path)
	case isBadFormat(startErr):
		reason, cause = "Invalid test program format", whyBadFormat(p.Path)
	default:
		reason = "Cannot start test program"
	}
	if cause == "" {
		cause = startErr.Error()
	}
	return broken("%s", withCause(reason, cause))
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func withCause(reason, cause string) string {
	if cause == "" {
		return reason
	}
	return reason + ": " + cause
}

func whyNotFound(path string) string {
	if _, err := os.Stat(path); err != nil {
		if target, err := os.Readlink(path); err == nil {
			return fmt.Sprintf("%s is a link to %s, which does not exist", path, target)
		}
		return path + " does not exist"
	}
	if cause := explainCRLF(path); cause != "" {
		return cause
	}
	if interpreter := firstLineOf(path).Interpreter(); interpreter != "" {
		if _, err := os.Stat(interpreter); err != nil {
			return fmt.Sprintf("its interpreter %s does not exist", interpreter)
		}
	} else if bytes.HasPrefix(headOf(path), []byte(elfMagic)) {
		return "its dynamic loader does not exist (it was built for another system or C library)"
	}
	return ""
}

func whyDenied(path string) string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return ""
	case info.IsDir():
		return path + " is a directory"
	case !isExecutable(info):
		return fmt.Sprintf("it has no execute bit (chmod +x %s)", path)
	}
	if interpreter := firstLineOf(path).Interpreter(); interpreter != "" {
		if info, err := os.Stat(interpreter); err == nil && !isExecutable(info) {
			return fmt.Sprintf("its interpreter %s is not executable", interpreter)
		}
	}
	return fmt.Sprintf("%s has mode %04o; check that the case's user can reach it, and that its file system is not mounted noexec", path, info.Mode().Perm())
}

const elfMagic = "\x7fELF"

func whyBadFormat(path string) string {
	head := headOf(path)
	switch line := shebang.Parse(string(head)); {
	case head == nil:
		return ""
	case len(head) == 0:
		return "the file is empty"
	case line.Script && line.BOM, line.UTF16:
		return line.Defect()
	case line.Script:
		return "its #! line names nothing that can be run"
	case bytes.IndexByte(head, 0) < 0:
		return "it is text with no #! line"
	}
	return "it is not a program for this system and architecture"
}

// headOf returns the start of a regular file, or nil if that cannot be read.
func headOf(path string) []byte {
	head, _ := shebang.Head(path)
	return head
}

// firstLineOf returns the zero Line for a file that cannot be read.
func firstLineOf(path string) shebang.Line {
	line, _ := shebang.Read(path)
	return line
}
