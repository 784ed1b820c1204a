package gotest

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	fmt.Println("Testing begins")
	m.Run()
}

// Both pass only if each has a process of its own.
var ran bool

func TestPass(t *testing.T) {
	if ran || os.Getenv("TEST_ENV_word") != "w" {
		t.Fail()
	}
	ran = true
	fmt.Print("no newline")
}

func TestPassAlone(t *testing.T)  { TestPass(t) }
func TestFail(t *testing.T)       { t.Log("first"); t.Fatal("no") }
func TestSkip(t *testing.T)       { t.Skip("no disk") }
func TestPanic(*testing.T)        { panic("boom") }
func TestExit(*testing.T)         { os.Exit(0) }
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

func Example() {
	fmt.Println("right")
	// Output: right
}

func Example_wrong() {
	fmt.Println("wrong")
	// Output: right
}
