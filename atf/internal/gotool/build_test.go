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
