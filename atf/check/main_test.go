package check

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const fixtureFlag = "-fixture"

// TestMain lets the test binary be atf-check, and a command to check.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "atf-check":
		os.Exit(Main(os.Args[1:]))
	case len(os.Args) > 1 && os.Args[1] == fixtureFlag:
		os.Exit(perform(os.Args[2:]))
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

// perform takes steps such as out=TEXT, where TEXT is a Go string's inside.
func perform(steps []string) (code int) {
	for _, step := range steps {
		action, value, _ := strings.Cut(step, "=")
		text, _ := strconv.Unquote(`"` + value + `"`)
		number, _ := strconv.Atoi(value)
		switch action {
		case "out":
			fmt.Fprint(os.Stdout, text)
		case "err":
			fmt.Fprint(os.Stderr, text)
		case "exit":
			code = number
		case "lines":
			os.Stdout.Write(bytes.Repeat([]byte("0123456789abcde\n"), number))
		case "count": // prints how often it has run
			before, _ := os.ReadFile("count")
			if err := os.WriteFile("count", append(before, 'x'), 0o644); err != nil {
				return 1
			}
			fmt.Println(len(before) + 1)
		}
	}
	return code
}

// checkFixture runs atf-check with options, on a command that takes steps.
func checkFixture(t *testing.T, options []string, steps ...string) (code int, stderr string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	code = run(append(append(options, self, fixtureFlag), steps...), io.Discard, &log)
	return code, log.String()
}

func writeFile(t *testing.T, name, content string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}
