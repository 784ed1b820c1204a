package stress

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// newStrangerRig returns a guest's rig whose case runs body, as does its listing if
// the file "listing" exists. There, $stranger runs a command as another user without
// privilege, whose processes and files are beyond the guest's reach.
func newStrangerRig(t *testing.T, body string) *rig {
	r := newGuestRig(t)
	setpriv, err := os.ReadFile(testenv.Peer(t, "setpriv"))
	tool := r.path("stranger")
	r.must(err, os.WriteFile(tool, setpriv, 0o700), os.Chown(tool, guest+1, guest), os.Chmod(tool, 0o750|os.ModeSetuid))
	if output, err := r.command(tool, fmt.Sprint("--reuid=", guest+1), "true").CombinedOutput(); err != nil {
		t.Skipf("set-user-ID programs do not work here: %v: %s", err, output)
	}
	r.must(os.WriteFile(r.path("t"), fmt.Appendf(nil, `#!/bin/sh
stranger="%s --reuid=%d"
body() { %s; }
for word; do
	case $word in
	-l) [ -e %s ] && body >/dev/null; exec cat "$0.list" ;;
	-r*) result=${word#-r} ;;
	esac
done
[ -e %[4]s ] || body
echo passed >"$result"
`, tool, guest+1, body, r.path("listing")), 0o755))
	r.declare(0, "pass.0")
	return r
}

func TestSurvivorIsNeverAPlainPass(t *testing.T) {
	r := newStrangerRig(t, `$stranger sleep 120 & while kill -0 $! 2>/dev/null; do sleep 0.01; done`)
	run := func(status int, lastWord string, args ...string) {
		t.Helper()
		r.exits(status, r.test(args...))
		if len(r.survivors()) == 0 {
			t.Fatalf("nothing survived, so this proves nothing\n%s", r.log())
		}
		r.endSurvivors()
		if !strings.Contains(r.log(), "\n"+lastWord+"  1 case") {
			t.Errorf("with %q, want the outcome %s:\n%s", args, lastWord, r.log())
		}
	}
	run(0, "SURVIVORS")
	for _, format := range []string{"json", "junit", "tap", "html"} {
		report, _ := r.command(r.atfrun, "report", "-f", format, r.stored()).Output()
		if !strings.Contains(string(report), "processes of 1 case could not be killed") || strings.Contains(string(report), "PASSED") {
			t.Errorf("the %s report does not say so", format)
		}
	}
	run(1, "FAILED", "--leaks", "fail", "--expect-process", "sleep 120")
	if c := r.report().Cases[0]; c.Verdict != "failed" || !strings.Contains(c.Reason, "could not kill") {
		t.Errorf("got %+v", c)
	}
	r.must(os.WriteFile(r.path("listing"), nil, 0o644))
	run(0, "SURVIVORS")
	run(1, "FAILED", "--leaks", "fail")
}

func TestFileThatCannotBeRemovedIsAWarning(t *testing.T) {
	r := newStrangerRig(t, `mkdir -m 777 open && $stranger sh -c 'mkdir open/theirs && : >open/theirs/file'`)
	r.exits(0, r.test())
	if log := r.log(); !strings.Contains(log, "warning: cannot remove the work directory") || !strings.Contains(log, "warning: temporary files are left behind") {
		t.Errorf("want a warning for the case and one for the run:\n%s", log)
	}
}
