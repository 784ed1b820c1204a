package protocol

import (
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestRunningTests(t *testing.T) {
	const gtestBegun = "[ RUN      ] A.b\n"
	for _, test := range []struct {
		kind         model.Interface
		stdout, want string
	}{
		{model.GoTest, "", ""},
		{model.GoTest, "^=== RUN   T\n^=== RUN   T/a\n^--- PASS: T/a (0.00s)\n", "T"},
		{model.GoTest, "^=== RUN   T\n^=== RUN   T/a\nno newline^=== RUN   T/a/b\n--- PASS: T/a/b (0.00s)\n", "T/a/b"},
		{model.GoTest, "^=== RUN   T\n^=== RUN   T/a\n^=== PAUSE T/a\n^=== RUN   T/ab\n^=== PAUSE T/ab\n^=== RUN   T/c\n^=== PAUSE T/c\n" +
			"^=== CONT  T/a\n^=== CONT  T/ab\n", "T/a T/ab"},
		{model.GoTest, "^=== RUN   T\n^--- FAIL: T (0.00s)\n", ""},
		{model.GoogleTest, "[----------] Global test environment set-up.\n", ""},
		{model.GoogleTest, gtestBegun, "A.b"},
		{model.GoogleTest, gtestBegun + "[       OK ] A.b (0 ms)\n", ""},
		{model.Plain, gtestBegun, ""},
	} {
		stdout := strings.NewReader(strings.ReplaceAll(test.stdout, "^", string(rune(goFrame))))
		if got := strings.Join(RunningTests(caseOf(program(test.kind, 0), "A.b"), stdout), " "); got != test.want {
			t.Errorf("%v, after %q: %q is running, want %q", test.kind, test.stdout, got, test.want)
		}
	}
}
