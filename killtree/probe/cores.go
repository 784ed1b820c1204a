package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// coreDumps lets targets dump core without leaving a file. A wait status tells of a
// core only if one was written, so they write it into a private directory, which is
// emptied after each. The zero value forbids them to dump core at all.
type coreDumps struct{ dir string }

// open returns why core dumps stay forbidden, if they do.
func (c *coreDumps) open(ctx context.Context, th *thawer) error {
	pattern, err := corePattern()
	if err != nil {
		return err
	}
	if !staysInWorkDir(pattern) {
		return fmt.Errorf("this system would keep them, by its pattern %q", pattern)
	}
	dir, err := os.MkdirTemp("", "atfrun-cores")
	if err != nil {
		return err
	}
	c.dir = dir
	if dir, err = filepath.Abs(dir); err == nil {
		err = th.registerDir(dir)
	}
	if err == nil {
		err = c.try(ctx, th)
	}
	if err != nil {
		c.close()
	}
	return err
}

// try makes sure that a death without a core will be the kernel's choice, and not
// that of a limit or a full disk.
func (c *coreDumps) try(ctx context.Context, th *thawer) error {
	o := observe(ctx, th, cell{sigAbrt, byDefault, whileRunning}.experiment(c).trial, 0)
	if o.err == nil && o.outcome != outcome(dumpsCore) {
		return errors.New("SIGABRT gave none; see ulimit -Hc and the space in TMPDIR")
	}
	return o.err
}

// staysInWorkDir reports whether the kernel's pattern for core files is a plain file
// name. On Linux it may also name a program or a socket.
func staysInWorkDir(pattern string) bool {
	return !strings.Contains(pattern, "/") && !strings.HasPrefix(pattern, "|") && !strings.HasPrefix(pattern, "@")
}

func (c *coreDumps) empty() {
	if c == nil || c.dir == "" {
		return
	}
	files, _ := os.ReadDir(c.dir) // close removes whatever is missed here
	for _, file := range files {
		_ = os.Remove(filepath.Join(c.dir, file.Name()))
	}
}

func (c *coreDumps) close() {
	_ = os.RemoveAll(c.dir) // The thawer tries again.
	c.dir = ""
}
