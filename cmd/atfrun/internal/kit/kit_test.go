package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// In a kit that these tests make, every program is this binary. It acts by the
// name that it was given there.
func TestMain(m *testing.M) {
	switch role() {
	case "atfrun":
		if os.Args[1] == os.Getenv("KIT_TEST_FAILING_STEP") {
			fmt.Fprintln(os.Stderr, "a bystander died")
			os.Exit(1)
		}
		fmt.Println("{}")
	case "silent":
	case "stuck":
		time.Sleep(time.Minute)
	case "empty":
		fmt.Println(marker + "PASS")
	case "late":
		m.Run()
		os.Exit(3)
	default:
		m.Run()
	}
}

func role() string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), ".test")
}

// TestPackage is the tests of such a kit. In an ordinary run it makes kits and runs them.
func TestPackage(t *testing.T) {
	switch role() {
	case "good":
		t.Run("reads", func(t *testing.T) {
			// Before t.Parallel, or it could land among the other test's messages.
			fmt.Print("--- FAIL: TestPackage (0.00s)\nno line feed")
			t.Parallel()
			if _, err := os.Stat("data"); err != nil {
				t.Error(err)
			}
		})
		t.Run("skips/it", func(t *testing.T) {
			t.Parallel()
			t.Log("before")
			defer t.Log("a script\nof two lines")
			t.Skip("short is", testing.Short())
		})
	case "bad":
		t.Run("passes", func(*testing.T) {})
		t.Run("fails", func(t *testing.T) { t.Error("wrong answer") })
	case "panics":
		panic("out of range")
	case "exits":
		os.Exit(0)
	case "hangs":
		time.Sleep(time.Minute)
	case "late":
	default:
		for _, c := range kitCases {
			t.Run(c.parts+" "+c.args, c.verify)
		}
	}
}

type kitCase struct {
	parts, args string
	code        int
	shows, last string
}

var kitCases = []kitCase{
	{"good survey", "-test.short", 0, "SKIP good TestPackage/skips/it: short is true\n", "5 passed, 0 failed, 1 skipped"},
	{"good bad survey", "-no-survey", 1, "FAIL bad TestPackage/fails\n", "2 passed, 1 failed, 1 skipped"},
	{"a/good a/b/late ab/bad survey", "./a/... -test.count 2", 1, "exit status 3", "4 passed, 1 failed, 2 skipped"},
	{"good bad", "-test.run Package/passes bad", 0, "", "1 passed, 0 failed, 0 skipped"},
	{"good survey", "-test.run Nothing", 1, "no test matches", "4 passed, 1 failed, 0 skipped"},
	{"panics", "", 1, "out of range", "0 passed, 2 failed, 0 skipped"},
	{"exits", "", 1, "os.Exit(0)", "0 passed, 2 failed, 0 skipped"},
	{"silent", "", 1, "did not finish", "0 passed, 1 failed, 0 skipped"},
	{"empty", "", 1, "ran no tests", "0 passed, 1 failed, 0 skipped"},
	{"hangs", "-test.timeout 1s", 1, "FAIL hangs\n", "0 passed, 1 failed, 0 skipped"},
	{"stuck", "-test.timeout 1s", 1, "still running after", "0 passed, 1 failed, 0 skipped"},
	{"good", "other", 2, "", ""},
	{"survey", "-no-survey", 2, "", ""},
}

func (c kitCase) verify(t *testing.T) {
	// The other tests here must not run in the kit.
	args := append([]string{"-test.run=TestPackage"}, strings.Fields(c.args)...)
	if c.parts == "empty" {
		args = nil
	}
	code, out := runKit(t.Context(), t, makeKit(t, c.parts), args...)
	if code != c.code || !strings.Contains(out, c.shows) || c.last != "" && !strings.HasSuffix(out, "\n"+c.last+"\n") {
		t.Errorf("exit %d; want %d, %q, and last %q:\n%s", code, c.code, c.shows, c.last, out)
	}
}

func TestSurvey(t *testing.T) {
	t.Setenv("KIT_TEST_FAILING_STEP", "bench")
	results := t.TempDir()
	code, out := runKit(t.Context(), t, makeKit(t, "survey"), "-name", "here", "-results", results)
	if code != 1 || !strings.HasSuffix(out, "a bystander died\n3 passed, 1 failed, 0 skipped\n") {
		t.Errorf("exit %d:\n%s", code, out)
	}
	if saved, err := os.ReadFile(filepath.Join(results, "probe-here.json")); string(saved) != "{}\n" {
		t.Errorf("saved %q: %v", saved, err)
	}
}

func TestAnInterruptedRunFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if code, out := runKit(ctx, t, makeKit(t, "survey")); code != 1 || !strings.Contains(out, "interrupted") {
		t.Errorf("exit %d:\n%s", code, out)
	}
}

func runKit(ctx context.Context, t *testing.T, dir string, args ...string) (int, string) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	var out strings.Builder
	code, err := run(ctx, dir, args, &out)
	if (err != nil) != (code == 2) {
		t.Errorf("exit %d with the error %v", code, err)
	}
	return code, out.String()
}

func makeKit(t *testing.T, parts string) string {
	dir := filepath.Join(t.TempDir(), "a kit")
	self, err := os.Executable()
	place := func(name string, create func(path string) error) {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), create(path))
	}
	program := func(path string) error {
		if runtime.GOOS != "windows" {
			return os.Symlink(self, path)
		}
		content, err := os.ReadFile(self)
		return errors.Join(err, os.WriteFile(path, content, 0o755))
	}
	list := func(path string) error { return os.WriteFile(path, []byte(parts), 0o644) }
	place("parts", list)
	place("atfrun", program)
	for part := range strings.FieldsSeq(parts) {
		place("tests/"+part+".test", program)
		place("src/"+part+"/data", list)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
