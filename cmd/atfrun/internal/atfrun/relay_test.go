//go:build unix

package atfrun

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/report"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// startCase runs a program of one case, and returns atf-run's stdout. The body may use
// the FIFO $SUITE/fifo.
func startCase(t *testing.T, body string, properties ...string) (cmd *exec.Cmd, stdout io.ReadCloser, fifo string) {
	t.Helper()
	cmd = command(t, map[string]string{
		"cases.sh": testenv.Archive(t, suiteFile)["cases.sh"],
		"t":        fmt.Sprintf("#!/bin/sh\n. \"$SUITE/cases.sh\"\ntc a '%s' 'timeout: 60' %s\n", body, strings.Join(properties, " ")),
	}, "t")
	fifo = filepath.Join(cmd.Dir, "fifo")
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = unix.Mkfifo(fifo, 0o600)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdout.Close()
		_ = cmd.Wait() // the test has, unless it failed
	})
	return cmd, stdout, fifo
}

func readUpTo(lines *bufio.Scanner, want string) {
	for lines.Scan() {
		if lines.Text() == want {
			return
		}
	}
}

func TestOutputComesWhileTheCaseRuns(t *testing.T) {
	cmd, stdout, fifo := startCase(t, `echo one; echo two >&2; read go <"$SUITE/fifo"; result passed`)
	lines := bufio.NewScanner(stdout)
	readUpTo(lines, "tc-so:one")
	readUpTo(lines, "tc-se:two")
	// The case cannot end until now, but for its timeout.
	go func() { _ = os.WriteFile(fifo, []byte("go\n"), 0o600) }()
	if lines.Scan(); !strings.HasSuffix(lines.Text(), ", a, passed") || cmd.Wait() != nil {
		t.Errorf("after the output comes %q", lines.Text())
	}
}

const fourMegabytes = `dd if=/dev/zero bs=1024 count=4096 2>/dev/null`

func TestOutputIsWhole(t *testing.T) {
	_, stdout, _ := startCase(t, fourMegabytes+`; echo; dd if=/dev/zero bs=1024 count=256 2>/dev/null | tr "\000" "\n"; result passed`)
	stream, _ := io.ReadAll(stdout)
	want := ", a\ntc-so:" + strings.Repeat("\x00", 4<<20) + "\n" + strings.Repeat("tc-so:\n", 256<<10) + "tc-end: "
	if !strings.Contains(string(stream), want) {
		t.Errorf("the stream of %d bytes lacks the %d of the case", len(stream), len(want))
	}
}

func TestAReaderThatStopsHoldsUpNeitherCleanupNorInterrupt(t *testing.T) {
	cmd, _, fifo := startCase(t, `[ $part = body ] && `+fourMegabytes+` || echo >"$SUITE/fifo"; result passed`, "'has.cleanup: true'")
	if _, err := os.ReadFile(fifo); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}

func TestAReaderThatLeavesEndsTheCase(t *testing.T) {
	cmd, stdout, _ := startCase(t, `for i in $(seq 30); do echo more; sleep 1; done; touch "$SUITE/finished"`)
	readUpTo(bufio.NewScanner(stdout), "tc-so:more")
	stdout.Close()
	_ = cmd.Wait()
	if _, err := os.Stat(filepath.Join(cmd.Dir, "finished")); err == nil || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v; the case finished: %t", cmd.ProcessState, err == nil)
	}
}

// However the writes are cut and mixed, each stream's text comes out as its own records.
func TestRelayKeepsEachStream(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		r := newRelay(&report.Tally{}, &out)
		pieces := rapid.SampledFrom([]string{"a", "\n", "\r", "b\nc", "\x00\xff", "\ntc-end: x\n", strings.Repeat("l", maxHeld/2+1)})
		written, isLong := map[string]string{}, false
		for range rapid.IntRange(0, 8).Draw(t, "writes") {
			stream, piece := rapid.SampledFrom([]*relayedStream{r.stdout, r.stderr}).Draw(t, "stream"), pieces.Draw(t, "piece")
			_, _ = stream.Write([]byte(piece))
			written[stream.prefix] += strings.ReplaceAll(piece, "\r", "")
			isLong = isLong || len(written[stream.prefix]) > maxHeld
		}
		r.endLines()
		relayed := map[string]string{}
		for line := range strings.Lines(out.String()) {
			relayed[line[:6]] += line[6:]
		}
		for _, prefix := range []string{"tc-so:", "tc-se:"} {
			got, want := relayed[prefix], written[prefix]
			if want != "" && !strings.HasSuffix(want, "\n") {
				want += "\n"
			}
			if delete(relayed, prefix); isLong { // such a line may be broken
				got, want = strings.ReplaceAll(got, "\n", ""), strings.ReplaceAll(want, "\n", "")
			}
			if got != want {
				t.Fatalf("%s has %.80q, want %.80q", prefix, got, want)
			}
		}
		if len(relayed) > 0 {
			t.Fatal("a line is no record of output")
		}
	})
}
