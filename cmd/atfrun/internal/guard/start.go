package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"github.com/atfrun/atfrun/internal/shebang"
	"github.com/atfrun/atfrun/killtree"
)

// The error of a command that never ran wraps one of these.
var (
	ErrNotFound  = errors.New("not found")
	ErrCannotRun = errors.New("cannot be run")
)

func start(argv []string, output *outputs, files []*os.File, strategy killtree.Strategy) (*exec.Cmd, *killtree.Tree, error) {
	cmd := killtree.Command(context.Background(), argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdin, output.stdout, output.stderr, files
	var tree *killtree.Tree
	err := cmd.Err
	if err == nil {
		tree, err = killtree.Options{Expendable: true}.Start(cmd, strategy)
	}
	cause := err
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == cmd.Path {
		cause = pathErr.Err
	} else if execErr, ok := errors.AsType[*exec.Error](err); ok {
		cause = execErr.Err
	} else if cmd.Err == nil {
		return cmd, tree, err // it started, or the fault is not the command's
	}
	const shell = "/bin/sh"
	switch missing := errors.Is(cause, fs.ErrNotExist) || errors.Is(cause, exec.ErrNotFound); {
	case errors.Is(cause, syscall.ENOEXEC) && argv[0] != shell && isText(cmd.Path):
		// A script with no #! line, which a shell or execvp would run like this.
		return start(append([]string{shell, "--", cmd.Path}, argv[1:]...), output, files, strategy)
	case errors.Is(cause, syscall.EAGAIN) || errors.Is(cause, syscall.ENOMEM):
		return nil, nil, fmt.Errorf("cannot start %s: %w", argv[0], cause)
	case missing && cmd.Err == nil:
		line, _ := shebang.Read(cmd.Path) // if it cannot be read, the general advice stands
		return nil, nil, fmt.Errorf("%s: its interpreter was %w; %s", argv[0], ErrNotFound, cmp.Or(line.Defect(), "check its #! line"))
	case missing:
		return nil, nil, fmt.Errorf("%s: %w", argv[0], ErrNotFound)
	}
	return nil, nil, fmt.Errorf("%s %w: %w", argv[0], ErrCannotRun, cause)
}

// isText keeps a binary for another machine from being read as a script.
func isText(path string) bool {
	head, err := shebang.Head(path)
	return err == nil && !bytes.Contains(head[:min(len(head), 128)], []byte{0})
}
