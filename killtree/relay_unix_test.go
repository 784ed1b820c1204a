//go:build unix

package killtree

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyThisProcessesOwnPipesAreRelayed(t *testing.T) {
	keep := func(file *os.File, err error) *os.File {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}
	reader, writer, err := os.Pipe()
	keep(reader, err)
	dup := func(command int, name string) *os.File {
		fd, err := unix.FcntlInt(writer.Fd(), command, 0)
		return keep(os.NewFile(uintptr(fd), name), err)
	}
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	if err := errors.Join(unix.Mkfifo(fifo, 0o600), os.WriteFile(filepath.Join(dir, "|1"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for name, c := range map[string]struct {
		file *os.File
		want bool
	}{
		"os.Pipe":                     {keep(writer, nil), true},
		"own pipe under another name": {dup(unix.F_DUPFD_CLOEXEC, "renamed"), true},
		"inherited pipe":              {dup(unix.F_DUPFD, "inherited"), false},
		"FIFO":                        {keep(os.OpenFile(fifo, os.O_RDWR, 0)), false},
		"file named as a pipe is":     {keep(os.OpenFile("|1", os.O_WRONLY, 0)), false},
	} {
		if got := isOwnPipe(c.file); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
