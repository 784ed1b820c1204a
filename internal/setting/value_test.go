package setting

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	gnuDurations = map[string]time.Duration{
		"0": 0, "0s": 0, "-0": 0, "0d": 0, "10": 10 * time.Second, "+10": 10 * time.Second, "\t10": 10 * time.Second,
		"1.5": 1500 * time.Millisecond, "10.": 10 * time.Second, ".5m": 30 * time.Second, "2h": 2 * time.Hour,
		"1d": 24 * time.Hour, "1e2": 100 * time.Second, "1e-1m": 6 * time.Second, "0x10": 16 * time.Second,
		"0x1d": 29 * time.Second, "0x1p1m": 2 * time.Minute, "1e-30": 1,
		"inf": longest.Get(), "infinity": longest.Get(), "1e999": longest.Get(), "99999999999d": longest.Get(),
	}
	goDurations  = map[string]time.Duration{"250ms": 250 * time.Millisecond, "1m30s": 90 * time.Second, "0ms": 0, "0.1ns": 1, "0h0m": 0}
	badDurations = []string{"", "s", "-1", "-1s", "nan", "1x", "1ss", "1_0", "ten", "1,5"}
)

func TestDuration(t *testing.T) {
	for _, table := range []map[string]time.Duration{gnuDurations, goDurations} {
		for text, want := range table {
			var got Duration
			if err := got.UnmarshalText([]byte(text)); err != nil || got.Get() != want {
				t.Errorf("%q: got %v, %v; want %v", text, got.Get(), err, want)
			}
		}
	}
	for _, text := range badDurations {
		if new(Duration).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestGNUTimeoutAcceptsTheSameDurations(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("timeout is not GNU's here")
	}
	timeout := testenv.Peer(t, "timeout")
	refuses := func(text string) bool {
		cmd := exec.Command(timeout, "--", text, "true")
		cmd.Env = append(os.Environ(), "LC_ALL=C")
		status, ok := errors.AsType[*exec.ExitError](cmd.Run())
		return ok && status.ExitCode() == 125
	}
	for text := range gnuDurations {
		if refuses(text) {
			t.Errorf("GNU timeout refuses %q", text)
		}
	}
	for _, text := range badDurations {
		if !refuses(text) {
			t.Errorf("GNU timeout accepts %q", text)
		}
	}
}

func TestJobsAndShard(t *testing.T) {
	var jobs Jobs
	if err := jobs.UnmarshalText([]byte("auto")); err != nil || int(jobs) != runtime.GOMAXPROCS(0) {
		t.Errorf("auto: got %d, %v", jobs, err)
	}
	for _, text := range []string{"0", "-1", "4097", "many", ""} {
		if jobs.UnmarshalText([]byte(text)) == nil {
			t.Errorf("jobs %q was accepted", text)
		}
	}
	var shard Shard
	if err := shard.UnmarshalText([]byte("2/3")); err != nil || shard != (Shard{2, 3}) {
		t.Errorf("2/3: got %v, %v", shard, err)
	}
	for _, text := range []string{"0/3", "4/3", "1", "1/", "1/0", "1/2/3", "1/100001"} {
		if shard.UnmarshalText([]byte(text)) == nil {
			t.Errorf("shard %q was accepted", text)
		}
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string][]string{
		`gdb  -p {pid}`:                {"gdb", "-p", "{pid}"},
		`'/opt/my app/d' "a b"c ''`:    {"/opt/my app/d", "a bc", ""},
		`my\ app it\'s "say \"x\"" $A`: {"my app", "it's", `say "x"`, "$A"},
		`"C:\Program Files\a.exe" \\h`: {`C:\Program Files\a.exe`, `\\h`},
		"caf\xe9":                      {"caf\xe9"},
	} {
		if got, err := Words(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", "  ", `a 'b`, `"a\"`} {
		if got, err := Words(text); err == nil {
			t.Errorf("%s: got %q, want an error", text, got)
		}
	}
}

func TestWordsUndoesShellQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a é\t\n'\"\\$"))), 1, 5).Draw(t, "words")
		var text string
		for _, word := range want {
			text += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
		}
		if got, err := Words(text); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, %v", text, got, err)
		}
	})
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1.5m", "0x1p3", "1/2", `a "b\" c" 'd`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Duration
		if d.UnmarshalText([]byte(text)) == nil && (d < 0 || d > longest) {
			t.Errorf("duration %q is %d", text, d)
		}
		if words, err := Words(text); err == nil && len(words) == 0 {
			t.Errorf("%q has no words and no error", text)
		}
	})
}
