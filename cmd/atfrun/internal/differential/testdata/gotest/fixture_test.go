package gotest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// stdout stays the real one while an example's is captured.
var stdout = os.Stdout

// noise prints the file of that name in the directory NOISE, if there is one.
func noise(point string) {
	if dir := os.Getenv("NOISE"); dir != "" {
		text, _ := os.ReadFile(filepath.Join(dir, point))
		stdout.Write(text)
	}
}

func init() { noise("start") }

func TestMain(m *testing.M) {
	switch os.Getenv("MODE") {
	case "returns":
		fmt.Println("no database,")
		fmt.Fprintln(os.Stderr, "so no tests")
		return
	case "returns-unless-listing":
		if flag.Parse(); flag.Lookup("test.list").Value.String() == "" {
			fmt.Println("no database")
			return
		}
	case "hides-stdout":
		os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		flag.Parse()
		flag.Set("test.skip", "TestExit|TestHang|TestPanic")
	case "own-verbosity":
		flag.Parse()
		flag.Set("test.v", "true")
	case "names-itself":
		fmt.Println("TestMain")
	}
	go func() {
		for range 20 {
			noise("thread")
		}
	}()
	noise("set-up")
	m.Run()
	noise("end")
}

func TestAFirst(t *testing.T) { noise("test"); t.Fail() }

func TestFail(t *testing.T) {
	t.Log("first")
	t.Fatal("no")
}

func TestCleanupLogs(t *testing.T) {
	t.Cleanup(func() { t.Log("closing") })
	t.Log("asking")
	t.Fatal("got 500")
}

func TestHelperLogs(t *testing.T) {
	defer logBelow(t)
	t.Error("got 404")
	t.Log("going on")
	t.Error("got 500")
}

func logBelow(t *testing.T) { t.Log("closing") }

func TestSkipThenLog(t *testing.T) {
	t.Cleanup(func() { t.Log("closing") })
	t.Skip("no network")
}

// Both pass only if each has a process of its own.
var ran bool

func TestPass(t *testing.T) {
	if ran || os.Getenv("TEST_ENV_word") != "w" {
		t.Fail()
	}
	ran = true
	noise("test")
	fmt.Print("no newline")
}

func TestPassAlone(t *testing.T)  { TestPass(t) }
func TestSkip(t *testing.T)       { t.Skip("no disk") }
func TestPanic(*testing.T)        { panic("boom") }
func TestExit(*testing.T)         { noise("test"); fmt.Println("--- PASS: TestExit (0.00s)"); os.Exit(0) }
func TestHang(*testing.T)         { time.Sleep(time.Minute) }
func BenchmarkLeftOut(*testing.B) {}

func wantEven(t *testing.T, n int) {
	if n%2 == 1 {
		t.Error("is odd")
	} else {
		t.Log("is even")
	}
}

func TestSubtests(t *testing.T) {
	for n := range 4 {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			wantEven(t, n)
		})
	}
}

func FuzzSeeds(f *testing.F) {
	f.Add(0)
	f.Add(1)
	f.Fuzz(wantEven)
}

func FuzzSaved(f *testing.F) { f.Fuzz(wantEven) }

func Example() {
	fmt.Println("right")
	// Output: right
}

func Example_wrong() {
	fmt.Println("wrong")
	// Output: right
}
