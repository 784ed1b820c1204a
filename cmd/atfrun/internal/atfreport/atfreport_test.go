package atfreport

import (
	"bufio"
	"bytes"
	encodingxml "encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	if os.Args[0] == "atf-report" {
		exit.Now(Main(os.Args[1:], "1.2.3"))
	}
	testenv.LeaveGitHub()
	os.Exit(m.Run())
}

func samples(t *testing.T) map[string]string { return testenv.Archive(t, "testdata/reports.txtar") }

// command returns atf-report in a new directory. Its Stderr is a *bytes.Buffer.
func command(t *testing.T, args string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return &exec.Cmd{Path: self, Args: strings.Fields("atf-report " + args), Dir: t.TempDir(), Stderr: new(bytes.Buffer)}
}

func fileOf(cmd *exec.Cmd, name string) string {
	content, _ := os.ReadFile(filepath.Join(cmd.Dir, name))
	return string(content)
}

func stderrOf(cmd *exec.Cmd) string { return cmd.Stderr.(*bytes.Buffer).String() }

func TestReports(t *testing.T) {
	want := samples(t)
	for name, status := range map[string]int{"whole": 0, "cut": 1} {
		cmd := command(t, "-o ticker:- -o xml:a:b.xml -ocsv:csv")
		if runtime.GOOS == "windows" {
			cmd.Args[4] = "xml:b.xml"
		}
		cmd.Stdin = strings.NewReader(want[name+".tps"])
		ticker, _ := cmd.Output()
		got := map[string]string{"ticker": string(ticker), "xml": fileOf(cmd, cmd.Args[4][4:]), "csv": fileOf(cmd, "csv"), "stderr": stderrOf(cmd)}
		for format, got := range got {
			if diff := cmp.Diff(want[name+"."+format], got); diff != "" || cmd.ProcessState.ExitCode() != status {
				t.Errorf("%s.%s: %v (-want +got):\n%s", name, format, cmd.ProcessState, diff)
			}
		}
	}
}

func TestTheTickerCountsSeveralRunsAsOne(t *testing.T) {
	const stream = "Content-Type: application/X-atf-tps; version=\"2\"\n\ntps-count: 1\ntp-start: p, 1\ntc-start: a\ntc-end: a, failed, why\ntp-end: p\n"
	cmd := command(t, "")
	cmd.Stdin = strings.NewReader(stream + stream)
	if ticker, err := cmd.Output(); err != nil || !strings.Contains(string(ticker), "p (2/2)") || !strings.Contains(string(ticker), " 2 failed test cases") {
		t.Errorf("%v:\n%s", err, ticker)
	}
}

// failuresIn fails the test unless the document is well formed.
func failuresIn(t *testing.T, document string) (count int) {
	t.Helper()
	decoder := encodingxml.NewDecoder(strings.NewReader(document))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is ASCII
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && strings.HasSuffix(document, "</tests-results>\n") {
			return count
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if start, ok := token.(encodingxml.StartElement); ok && start.Name.Local == "failed" {
			count++
		}
	}
}

func TestNoPrefixLooksGoodAndTextStaysText(t *testing.T) {
	const hostile = "<a>&\"'\x00\x1b[2J\xff\u202eé]]>"
	stream := strings.ReplaceAll("Content-Type: application/X-atf-tps; version=\"3\"\n\ninfo: time.start, X\ninfo: X, X\ntps-count: 1\n"+
		"tp-start: 1.0, X, 1\ntc-start: 1.0, X\ntc-so:X\nX\ntc-end: 1.0, X, skipped, X\ntp-end: 1.0, X\ninfo: time.end, X\n", "X,", hostile+",")
	stream = strings.ReplaceAll(stream, "X\n", hostile+"\n")
	for size := range len(stream) + 1 {
		var ticker, csv, xml strings.Builder
		formats := []format{newTicker(&ticker), newCSV(&csv), newXML(&xml)}
		diagnosis := tps.Read(strings.NewReader(stream[:size]), func(r tps.Record) {
			for _, f := range formats {
				f.record(&r)
			}
		})
		for _, f := range formats {
			f.end(diagnosis.String())
		}
		isWhole := size > strings.LastIndexByte(stream, ',') // only the value of time.end may be lost
		if strings.Contains(ticker.String(), " 0 failed test cases") != isWhole || strings.Contains(csv.String(), ", bogus, ") == isWhole ||
			(failuresIn(t, xml.String()) == 0) != isWhole || strings.ContainsAny(ticker.String()+csv.String()+xml.String(), "\x00\x1b\ufffd\u202e") {
			t.Fatalf("of %d bytes:\n%s\n%s\n%s", size, &ticker, &csv, &xml)
		}
	}
}

// startAtFirstCase returns once the ticker shows that a case has started.
func startAtFirstCase(t *testing.T) (cmd *exec.Cmd, stdin io.WriteCloser, stdout io.Closer, rest string) {
	t.Helper()
	cmd = command(t, "-o xml:xml -o ticker:-")
	stdin, _ = cmd.StdinPipe()
	ticker, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	start, rest, _ := strings.Cut(samples(t)["whole.tps"], "tc-so:")
	_, _ = io.WriteString(stdin, start)
	for words := bufio.NewReader(ticker); ; {
		if word, err := words.ReadString(' '); err != nil {
			t.Fatal(err)
		} else if word == "passes: " {
			return cmd, stdin, ticker, "tc-so:" + rest
		}
	}
}

func TestReportsAreLiveAndOutliveEachOther(t *testing.T) {
	cmd, stdin, ticker, rest := startAtFirstCase(t)
	if got := fileOf(cmd, "xml"); !strings.HasSuffix(got, "<tc id=\"passes\">\n") {
		t.Errorf("so far:\n%s", got)
	}
	ticker.Close()
	_, _ = io.WriteString(stdin, rest)
	stdin.Close()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || fileOf(cmd, "xml") != samples(t)["whole.xml"] {
		t.Errorf("%v, %s:\n%s", cmd.ProcessState, stderrOf(cmd), fileOf(cmd, "xml"))
	}
}

func TestAnInterruptFinishesTheReports(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a signal to one process")
	}
	cmd, _, _, _ := startAtFirstCase(t)
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if _ = cmd.Wait(); cmd.ProcessState.Exited() || failuresIn(t, fileOf(cmd, "xml")) != 3 || !strings.Contains(stderrOf(cmd), ":passes was running") {
		t.Errorf("%v, %s:\n%s", cmd.ProcessState, stderrOf(cmd), fileOf(cmd, "xml"))
	}
}

func TestBadCommandLines(t *testing.T) {
	stream := samples(t)["whole.tps"]
	for args, want := range map[string]string{
		"-o html:a":               "want ticker:PATH, csv:PATH or xml:PATH",
		"-o csv":                  "want ticker:PATH",
		"-o csv:- -o xml:-":       "another report goes to that file",
		"-o csv:a -o xml:./a":     "./a is also the file of the report to a",
		"-o xml:input":            "input is also the input",
		"-o csv:absent/directory": "cannot write a report",
		"input":                   "use atf-report <input",
	} {
		cmd := command(t, args)
		path := filepath.Join(cmd.Dir, "input")
		_ = os.WriteFile(path, []byte(stream), 0o600)
		input, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		cmd.Stdin = input
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderrOf(cmd), want) || fileOf(cmd, "input") != stream {
			t.Errorf("%s: %v, %s", args, cmd.ProcessState, stderrOf(cmd))
		}
		input.Close()
	}
}
