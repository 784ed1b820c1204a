package killtree

import (
	"io"
	"os"
)

// relayFiles are the files of a relay, which passes a command's output on to the
// caller. The command writes to commandEnd. The relay reads that output from
// "from" and copies it to "to", the caller's pipe.
type relayFiles struct{ commandEnd, from, to *os.File }

func newRelay(pipe *os.File) (*relay, error) {
	// exec.Cmd closes the original once the command has started.
	fd, err := duplicate(pipe)
	if err != nil {
		return nil, err
	}
	r := new(relay)
	r.to = os.NewFile(fd, pipe.Name())
	if r.from, r.commandEnd, err = os.Pipe(); err != nil {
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

// relayPipes puts a relay between the command and each output pipe that this
// process made, as StdoutPipe does. A process that escapes then holds only the
// relay's pipe, and cannot keep the caller from seeing EOF. The caller starts the
// command and then calls restore.
func (t *Tree) relayPipes() (restore func(), err error) {
	cmd := t.cmd
	stdout, stderr := cmd.Stdout, cmd.Stderr
	relays := map[*os.File]*relay{}
	restore = func() {
		cmd.Stdout, cmd.Stderr = stdout, stderr
		for _, r := range relays {
			r.commandEnd.Close()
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
		*stream = relays[pipe].commandEnd
	}
	t.stopRelays = func() {
		for _, r := range relays {
			r.stop()
		}
	}
	return restore, nil
}
