package killtree

import (
	"io"
	"os"
)

// relayEnds are the files of a relay. What the command writes to inlet comes out
// of from, and is copied to the caller's pipe.
type relayEnds struct{ inlet, from, to *os.File }

func newRelay(pipe *os.File) (*relay, error) {
	// exec.Cmd closes the original once the command has started.
	fd, err := duplicate(pipe)
	if err != nil {
		return nil, err
	}
	r := new(relay)
	r.to = os.NewFile(fd, pipe.Name())
	if r.from, r.inlet, err = os.Pipe(); err != nil {
		r.to.Close()
		return nil, err
	}
	go func() {
		defer r.from.Close()
		defer r.to.Close()
		r.copy()
	}()
	return r, nil
}

// guardPipes puts a pipe of our own between the command and each that os.Pipe
// made for its output, as StdoutPipe does. A process that escapes then holds
// only ours, and cannot keep the caller from EOF. The caller starts the command
// and then calls restore.
func (t *Tree) guardPipes() (restore func(), err error) {
	cmd := t.cmd
	stdout, stderr := cmd.Stdout, cmd.Stderr
	relays := map[*os.File]*relay{}
	restore = func() {
		cmd.Stdout, cmd.Stderr = stdout, stderr
		for _, r := range relays {
			r.inlet.Close()
		}
	}
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		pipe, _ := (*stream).(*os.File)
		if pipe == nil || !isOwnPipe(pipe) {
			continue
		}
		if relays[pipe] == nil {
			r, err := newRelay(pipe)
			if err != nil {
				restore()
				return nil, err
			}
			relays[pipe] = r
		}
		*stream = relays[pipe].inlet
	}
	t.cutPipes = func() {
		for _, r := range relays {
			r.cut()
		}
	}
	return restore, nil
}
