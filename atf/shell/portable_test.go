package shell

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

// The sh of NetBSD and FreeBSD expands all of "a=1 b=$a" before it assigns any.
// No shell on Linux does, so the code is read instead.
func TestNoAssignmentReadsItsNeighbour(t *testing.T) {
	launch := launchWithLibrary(hostshell.Default(), checkCommandAt("/atf-check"), "script")
	commands := 0
	for _, entry := range launch.Env {
		name, code, _ := strings.Cut(entry, "=")
		if name != coreVariable && name != rareVariable {
			continue
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(code), name)
		if err != nil {
			t.Fatal(err)
		}
		syntax.Walk(file, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Assigns) > 1 {
				commands++
				if variable := readAfterAssignment(call); variable != "" {
					t.Errorf("%s is set and read in %s", variable, code[call.Pos().Offset():call.End().Offset()])
				}
			}
			return true
		})
	}
	if commands == 0 {
		t.Error("found no command to check")
	}
}

// readAfterAssignment looks at every literal, since arithmetic needs no $.
func readAfterAssignment(call *syntax.CallExpr) (variable string) {
	assigned := map[string]bool{}
	for _, assignment := range call.Assigns {
		if assignment.Value != nil {
			syntax.Walk(assignment.Value, func(node syntax.Node) bool {
				if literal, ok := node.(*syntax.Lit); ok && assigned[literal.Value] {
					variable = literal.Value
				}
				return true
			})
		}
		assigned[assignment.Name.Value] = true
	}
	return variable
}
