package speed

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// BenchmarkExec reports the time of "atfrun exec" around true against GNU timeout's.
func BenchmarkExec(b *testing.B) {
	for _, user := range []string{"self", "nobody"} {
		b.Run("user="+user, func(b *testing.B) {
			t := newTrack(b)
			if user == "nobody" {
				testenv.Root(b)
				t.user = &syscall.Credential{Uid: 65534, Gid: 65534}
			}
			ms := t.race(300, []string{testenv.Peer(b, "timeout"), "10", "true"},
				[]string{t.atfrun, "exec", "--", "true"}, []string{t.atfrun, "exec", "--timeout", "10", "--", "true"})
			b.ReportMetric(ms[0], "timeout-ms")
			b.ReportMetric(ms[1]/ms[0], "exec/timeout")
			b.ReportMetric(ms[2]/ms[0], "limited-exec/timeout")
		})
	}
}

// treeSource makes a tree of 1,000 processes. Each writes a byte to descriptor 3, and sleeps for a minute.
// The links of a chain exec: Linux takes seconds to make and end a chain of bare forks.
const treeSource = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
	int left = argc > 2 ? atoi(argv[2]) : 999;
	char next[16];
	sprintf(next, "%d", left - 1);
	if (strcmp(argv[1], "fan") == 0)
		while (left-- > 0 && fork() != 0) {}
	else if (left > 0 && fork() == 0)
		return execl(argv[0], argv[0], argv[1], next, NULL);
	write(3, "", 1);
	sleep(60);
}`

// BenchmarkExecEndsTree reports the time from the limit until "atfrun exec" has ended and reported
// a tree of 1,000, against killpg and reaping. Stacks are asked for, but no debugger is in PATH.
func BenchmarkExecEndsTree(b *testing.B) {
	for _, shape := range []string{"fan", "chain"} {
		for _, user := range []string{"self", "nobody"} {
			b.Run(shape+"/user="+user, func(b *testing.B) {
				t := newTrack(b)
				if user == "nobody" {
					testenv.Root(b)
					t.user = &syscall.Credential{Uid: 65534, Gid: 65534}
				}
				t.compile("tree", treeSource)
				t.must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
				defer unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) //nolint:errcheck // setting it worked
				var bare, ours []time.Duration
				for range runs {
					bare, ours = append(bare, t.killGroup(shape)), append(ours, t.passLimit(shape))
				}
				b.ReportMetric(percentile(bare, 50), "killpg-ms")
				b.ReportMetric(percentile(ours, 50)/percentile(bare, 50), "exec/killpg")
			})
		}
	}
}

// growTree starts a command that runs the tree, in a new group, and waits until that is whole.
func (t *track) growTree(stderr *os.File, argv ...string) *exec.Cmd {
	born, births, err := os.Pipe()
	t.must(err)
	defer born.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr, cmd.ExtraFiles, cmd.Env = stderr, []*os.File{births}, []string{"PATH=" + t.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: t.user}
	t.must(cmd.Start(), births.Close())
	_, err = io.ReadFull(born, make([]byte, 1000))
	t.must(err)
	time.Sleep(time.Second) // a real limit does not come while the tree's first sample is being taken
	return cmd
}

func (t *track) killGroup(shape string) time.Duration {
	cmd := t.growTree(os.Stderr, t.path("tree"), shape)
	defer cmd.Process.Release() //nolint:errcheck // it cannot fail on Unix
	began := time.Now()
	t.must(unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
	for {
		if _, err := unix.Wait4(-cmd.Process.Pid, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			return time.Since(began)
		}
	}
}

// passLimit uses SIGALRM, which exec takes for its limit, so that the moment is known.
func (t *track) passLimit(shape string) time.Duration {
	log, err := os.Create(t.path("log"))
	t.must(err)
	defer log.Close()
	cmd := t.growTree(log, t.atfrun, "exec", "--timeout", "50", "--", t.path("tree"), shape)
	began := time.Now()
	t.must(cmd.Process.Signal(unix.SIGALRM))
	err = cmd.Wait()
	elapsed := time.Since(began)
	if said, _ := os.ReadFile(log.Name()); cmd.ProcessState.ExitCode() != 124 || !bytes.Contains(said, []byte("killed 1000 processes")) {
		t.Fatalf("%v: %v\n%s", cmd, err, said)
	}
	return elapsed
}
