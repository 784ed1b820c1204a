package kernel

import (
	"io"
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestOwnIDsPassTheirCheck(t *testing.T) {
	if err := checkOwnIDs(); err != nil {
		t.Error(err)
	}
}

func TestQueueTellsOfAForkOnce(t *testing.T) {
	queue, err := newForkQueue()
	if err != nil {
		t.Fatal(err)
	}
	defer queue.close()
	shell := exec.Command("/bin/sh", "-c", "echo; read -r line; /usr/bin/true; echo; read -r line")
	stdin, _ := shell.StdinPipe()
	stdout, _ := shell.StdoutPipe()
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = stdin.Close(), shell.Wait() }()
	awaitLine := func() {
		if _, err := io.ReadFull(stdout, make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
	}
	awaitLine()
	if queue.watch(shell.Process.Pid); queue.wait(0) {
		t.Error("it tells of a fork before there was one")
	}
	_, _ = io.WriteString(stdin, "\n")
	awaitLine()
	if !Poll(time.Now().Add(30*time.Second), func() bool { return queue.wait(0) }) || queue.wait(0) {
		t.Error("it does not tell of the fork, or tells twice")
	}

	_, _ = stdin.Close(), shell.Wait()
	queue.wait(0)
	remove := make([]unix.Kevent_t, 1)
	unix.SetKevent(&remove[0], shell.Process.Pid, unix.EVFILT_PROC, unix.EV_DELETE)
	if _, err := unix.Kevent(int(queue), remove, nil, nil); err == nil {
		t.Error("the watch has outlived its process")
	}
}
