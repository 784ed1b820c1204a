package stress

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// withStranger runs the test as a guest, and as root with no power over other users, as in
// some containers. The rig's case runs body, as does its listing if the file "listing"
// exists. There, $stranger runs a command as a user whose processes and files are out of reach.
func withStranger(t *testing.T, body string, test func(*rig)) {
	testenv.Root(t)
	setpriv := testenv.Peer(t, "setpriv")
	t.Run("as a guest", func(t *testing.T) {
		r := newGuestRig(t)
		image, err := os.ReadFile(setpriv)
		tool := r.path("stranger")
		r.must(err, os.WriteFile(tool, image, 0o700), os.Chown(tool, guest+1, guest), os.Chmod(tool, 0o750|os.ModeSetuid))
		r.useStranger(tool, body)
		test(r)
	})
	t.Run("as root", func(t *testing.T) {
		r := newRig(t, nil)
		// A cgroup's kill would need no permission.
		r.must(os.WriteFile(r.path("weak"), fmt.Appendf(nil,
			"#!/bin/sh\nATFRUN_STRATEGY=reaper exec %s --bounding-set=-kill,-dac_override,-fowner %s \"$@\"\n", setpriv, r.atfrun), 0o755))
		r.atfrun = r.path("weak")
		r.useStranger(setpriv, body)
		test(r)
	})
}

func (r *rig) useStranger(tool, body string) {
	if output, err := r.command(tool, fmt.Sprint("--reuid=", guest+1), "true").CombinedOutput(); err != nil {
		r.Skipf("a program cannot change its user here: %v: %s", err, output)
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
}

func TestSurvivorIsNeverAPlainPass(t *testing.T) {
	withStranger(t, `$stranger sleep 120 & while kill -0 $! 2>/dev/null; do sleep 0.01; done`, (*rig).wantSurvivorsShown)
}

func (r *rig) wantSurvivorsShown() {
	run := func(status int, lastWord string, args ...string) {
		r.Helper()
		r.exits(status, r.test(args...))
		if len(r.survivors()) == 0 {
			r.Fatalf("nothing survived, so this proves nothing\n%s", r.log())
		}
		r.endSurvivors()
		if !strings.Contains(r.log(), "\n"+lastWord+"  1 case") {
			r.Errorf("with %q, want the outcome %s:\n%s", args, lastWord, r.log())
		}
	}
	run(0, "SURVIVORS")
	for _, format := range []string{"json", "junit", "tap", "html"} {
		report, _ := r.command(r.atfrun, "report", "-f", format, r.stored()).Output()
		if !strings.Contains(string(report), "processes of 1 case could not be killed") || strings.Contains(string(report), "PASSED") {
			r.Errorf("the %s report does not say so", format)
		}
	}
	run(1, "FAILED", "--leaks", "fail", "--expect-process", "sleep 120")
	if c := r.report().Cases[0]; c.Verdict != "failed" || !strings.Contains(c.Reason, "could not kill") {
		r.Errorf("got %+v", c)
	}
	r.must(os.WriteFile(r.path("listing"), nil, 0o644))
	run(0, "SURVIVORS")
	run(1, "FAILED", "--leaks", "fail")
}

func TestFileThatCannotBeRemovedIsAWarning(t *testing.T) {
	withStranger(t, `mkdir -m 777 open && $stranger sh -c 'mkdir open/theirs && : >open/theirs/file'`, (*rig).wantWarningOfFiles)
}

func (r *rig) wantWarningOfFiles() {
	r.exits(0, r.test())
	if log := r.log(); !strings.Contains(log, "warning: cannot remove the work directory") || !strings.Contains(log, "warning: temporary files are left behind") {
		r.Errorf("want a warning for the case and one for the run:\n%s", log)
	}
}
