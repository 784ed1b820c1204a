package gotool

import (
	"strings"
	"testing"
)

func TestAPackageThatWasNotSeenToBuildHasFailed(t *testing.T) {
	// The first line is as Go before 1.24 has it.
	log := ReadBuild(strings.NewReader(`FAIL	old [build failed]
{"Action":"output","Package":"cut","Output":"{\"Path\":\"/p\"}\n"}
{"Action":"output","Package":"ran","Output":"PASS\n"}
{"Action":"pass","Package":"ran"}
`), "old.go:1: wrong\n")
	for _, importPath := range []string{"old", "cut", "ran", "absent"} {
		if got := log.Result(importPath); got.Binary != nil || !strings.Contains(got.Failure, "old.go:1: wrong") {
			t.Errorf("%s: %+v", importPath, got)
		}
	}
}

func TestTheHelpersAnswerIsFoundAmongOtherLines(t *testing.T) {
	// The helper's stderr is mixed in, to which GODEBUG can make it write.
	log := ReadBuild(strings.NewReader(`{"Action":"output","Package":"p","Output":"init os @0 ms\n"}
{"Action":"output","Package":"p","Output":"gc 1 {\"Path\":\"/p\"}\n"}
{"Action":"pass","Package":"p"}
`), "")
	if got := log.Result("p"); got.Binary == nil || got.Binary.Path != "/p" {
		t.Errorf("%+v", got)
	}
}

func FuzzReadBuild(f *testing.F) {
	f.Add(`{"Action":"output","Package":"p","Output":"{\"Path\":\"/p\"}\nok"}` + "\n" + `{"Action":"pass","Package":"p"}`)
	f.Add(`{"Action":"build-output","ImportPath":"q","Output":"x"}` + "\n" + `{"Action":"fail","Package":"p","FailedBuild":"q"}`)
	f.Fuzz(func(t *testing.T, stdout string) {
		log := ReadBuild(strings.NewReader(stdout), "")
		if got, end := log.Result("p"), log.ends["p"].Action; got.Failure == "" && end != "pass" && end != "skip" {
			t.Fatalf("%+v after %q", got, end)
		}
	})
}
