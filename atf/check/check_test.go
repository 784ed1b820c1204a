package check

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "golden", "a\nb\nc\n", 0o644)
	for _, test := range []struct{ options, steps, want string }{
		{"", "", ""},
		{"-s exit:3 -e ignore", `exit=3 err=x`, ""},
		{`-o file:golden -oinline:a\nb\n\0143\n -o match:^b$ -o not-match:d`, `out=a\nb\nc\n`, ""},
		{"", `exit=3 out=o\n err=e`, "Fail: incorrect exit status: 3, expected: 0\nstdout:\no\n\nstderr:\ne\n"},
		{"-s signal", "", "Fail: program did not receive a signal\nstdout:\n\nstderr:\n\n"},
		{"", `out=o err=e\n`, "Fail: stderr not empty\n--- /dev/null\n+++ stderr\n@@ -0,0 +1 @@\n+e\n"},
		{"-o file:golden", `out=a\nx\nc`, "Fail: stdout does not match golden output\n--- golden\n+++ stdout\n" +
			"@@ -1,3 +1,3 @@\n a\n-b\n-c\n+x\n+c\n\\ No newline at end of file\n"},
		{`-o inline:a\0b`, `out=a\x00c`, "Fail: stdout does not match expected value\n" +
			"Binary data; the first difference is at byte 3, line 1:\nexpected: \"a\\x00b\"\nstdout: \"a\\x00c\"\n"},
		{"-o match:x -o match:y", `out=z\n`, "Fail: regexp x not in stdout\nz\nFail: regexp y not in stdout\nz\n"},
		{"-o not-match:a(", `out=z\n`,
			"atf-check: ERROR: Invalid regular expression 'a(': ( is not closed; write \\( for the character\n"},
	} {
		code, stderr := checkFixture(t, strings.Fields(test.options), strings.Fields(test.steps)...)
		if stderr != test.want || code != min(len(test.want), 1) {
			t.Errorf("atf-check %s on %s: exit %d with\n%s\nwant\n%s", test.options, test.steps, code, stderr, test.want)
		}
	}
}

func TestRetry(t *testing.T) {
	t.Chdir(t.TempDir())
	if code, stderr := checkFixture(t, []string{"-r", "600:1", "-o", `inline:3\n`}, "count"); code != 0 || stderr != "" {
		t.Errorf("a check that holds the third time: exit %d with %q", code, stderr)
	}
	code, stderr := checkFixture(t, []string{"-r1:200", "-o", "match:never"}, "count")
	if code != 1 || strings.Count(stderr, "Fail:") != 1 {
		t.Errorf("a check that never holds: exit %d with %q; want 1 and one explanation", code, stderr)
	}
	for _, bad := range []string{"x", "1:", "-1", "1.5", "1:2:3"} {
		if _, err := parseOptions([]string{"-r", bad, "true"}); err == nil {
			t.Errorf("-r %s was accepted", bad)
		}
	}
}

func TestLargeOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	const lines = "lines=200000"
	if code, stderr := checkFixture(t, []string{"-o", "save:big", "-o", "file:big", "-o", "match:end"}, lines, "out=end"); code != 0 {
		t.Fatalf("exit %d with %.200q", code, stderr)
	}
	_, stderr := checkFixture(t, []string{"-o", "file:big"}, lines, "out=eNd")
	if want := "the first difference is at byte 3200002, line 200001"; !strings.Contains(stderr, want) || len(stderr) > 1000 {
		t.Errorf("got %.1000q, want a short text with %q", stderr, want)
	}
	_, stderr = checkFixture(t, nil, lines, "out=end", "exit=1")
	if !strings.Contains(stderr, "left out]") || !strings.Contains(stderr, "end\n") || len(stderr) > maxShown+200 {
		t.Errorf("a failure printed %d bytes; want the stream's start and end, with the cut marked", len(stderr))
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) { return e.ReadAt(p, 0) }

func (e endless) ReadAt(p []byte, _ int64) (int, error) {
	if len(p) > 0 {
		p[0] = byte(e)
	}
	for n := 1; n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}

func TestCompareStreams(t *testing.T) {
	const size = 128 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := compare(io.LimitReader(endless('a'), size), io.LimitReader(endless('a'), size+1))
	runtime.ReadMemStats(&after)
	if err != nil || d == nil || d.offset != size {
		t.Fatalf("the extra byte at the very end was missed: %v", err)
	}
	if spent := after.TotalAlloc - before.TotalAlloc; spent > size/4 {
		t.Errorf("comparing %d bytes allocated %d", size, spent)
	}
}

func TestLineLimit(t *testing.T) {
	const limit = 1 << 20
	if found, err := anyLineMatches("^", io.NewSectionReader(endless('a'), 0, limit), limit); !found || err != nil {
		t.Errorf("a line at the limit: %v, %v", found, err)
	}
	if _, err := anyLineMatches("^", io.NewSectionReader(endless('a'), 0, 1<<40), limit); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("an endless line: %v", err)
	}
}

func TestLeavesNoFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	checkFixture(t, nil, "out=x")
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil {
		t.Errorf("left %v (%v)", entries, err)
	}
}

func FuzzOptions(f *testing.F) {
	f.Add(`-xs not-signal:sigkill -oinline:\0101\ -r 1:2 -- a`)
	f.Fuzz(func(t *testing.T, line string) {
		if opts, err := parseOptions(strings.Split(line, " ")); err == nil && len(opts.command) == 0 {
			t.Error("no command and no error")
		}
		if got := unescape(strings.ReplaceAll(line, `\`, `\\`)); got != line {
			t.Errorf("escaped and unescaped: %q", got)
		}
		if len(unescape(line)) > len(line) {
			t.Error("unescape made the text longer")
		}
	})
}

func FuzzCompare(f *testing.F) {
	f.Add("a\nb\n", "a\r\n\xffb")
	f.Fuzz(func(t *testing.T, want, got string) {
		d, err := compare(strings.NewReader(want), strings.NewReader(got))
		if err != nil || (d == nil) != (want == got) {
			t.Fatalf("got %v, %v", d, err)
		}
		var log strings.Builder
		if d != nil {
			if d.explain(&log, "want", "got"); log.Len() == 0 {
				t.Error("the difference was not explained")
			}
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	text := bytes.Repeat([]byte("the quick brown fox jumps over the lazy dog\n"), 100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := anyLineMatches(`\<(cat|cow)s? [0-9]+$`, io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))), maxLine); err != nil {
			b.Fatal(err)
		}
	}
}
