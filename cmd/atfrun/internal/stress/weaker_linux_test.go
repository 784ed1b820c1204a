package stress

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// underHidepid gives cmd a /proc of its own that hides what it may not trace. Root gives
// up the capability to trace everything, as in most containers.
func (r *rig) underHidepid(mode string, cmd *exec.Cmd) *exec.Cmd {
	testenv.Root(r)
	who := "--bounding-set=-sys_ptrace"
	if r.user != nil {
		who = fmt.Sprintf("--reuid=%d --regid=%[1]d --clear-groups", guest)
	}
	// The mode is a word, which Linux refuses before 5.8. Until then all mounts of /proc shared their options.
	mount := fmt.Sprintf("mount -t proc -o hidepid=%s,gid=%d proc /proc", mode, guest+1)
	if output, err := exec.Command(testenv.Peer(r, "unshare"), "--mount", "sh", "-c", mount).CombinedOutput(); err != nil {
		r.Skipf("this machine does not allow it: %s", output)
	}
	cmd.SysProcAttr.Credential, cmd.SysProcAttr.Unshareflags = nil, unix.CLONE_NEWNS
	return under(fmt.Sprintf(`%s; set -- %s %s "$@"`, mount, testenv.Peer(r, "setpriv"), who), cmd)
}

const hiddenName = "hidden by /proc"

var hidingMeddlers = []meddler{
	{"hidden", "passed", "", hiddenName},
	{"hidden-family", "passed", "", hiddenName},
	{"hidden-parricide", "broken", "supervisor process died", ""},
}

func TestLeakThatProcHidesIsNamed(t *testing.T) {
	for _, mode := range []string{"noaccess", "invisible"} {
		t.Run(mode, func(t *testing.T) {
			asEachUser(t, func(r *rig) {
				r.addMeddlers()
				r.declare(0, "hidden-family.0", "hidden-parricide.0", "hidden.0", "pass.0")
				r.endsWith(1, r.startTest(r.underHidepid(mode, r.test("--strategy", "reaper"))))
				r.wantOnlyMeddlersBlamed(hidingMeddlers, 4)
				if family := r.report().Cases[0]; len(family.Leaks) != 3 {
					r.Errorf("want two that hide and a sleep, got %+v", family)
				}

				r.endsWith(1, r.startTest(r.underHidepid(mode, r.exec("hidden.1", "--leaks", "fail"))))
				r.wantSaid("leaked 1 process", hiddenName)
				r.wantNothingLeft()

				dir := r.newCgroup()
				r.endsWith(1, r.startTest(r.inCgroup(dir, r.underHidepid(mode, r.exec("hidden.2", "--leaks", "fail", "--strategy", "cgroup")))))
				r.wantSaid("leaked 1 process", hiddenName)
				r.wantNothingLeft()
			})
		})
	}
}

func TestWalkEndsWhatProcHidesOrSaysThatItMayNot(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		for _, kind := range []string{"hidden-root", "hidden-child"} {
			for status, command := range map[int]func(name string, flags ...string) *exec.Cmd{
				124: r.exec,
				1:   func(name string, flags ...string) *exec.Cmd { r.declare(0, name); return r.test(flags...) },
			} {
				// On a busy machine the limit may pass before the process has hidden.
				for name, limit := fmt.Sprint(kind, ".", status), 250; !r.grown(name) && !r.Failed(); limit *= 2 {
					cmd := command(name, "--strategy", "walk", "--timeout", fmt.Sprint(limit, "ms"))
					r.endsWith(status, r.startTest(r.underHidepid("invisible", cmd)))
					r.wantNothingLeft()
				}
				r.wantSaid("(hidepid), so what it started may have escaped")
			}
		}

		r.declare(0, "hidden.0")
		r.endsWith(0, r.startTest(r.underHidepid("invisible", r.test("--strategy", "walk"))))
		if len(r.survivors()) == 0 {
			r.Error("the walk has found an orphan")
		}
		r.endSurvivors()
		if ofRun, _ := r.warnings(); len(ofRun) != 1 || !strings.Contains(ofRun[0], "it loses orphans, and may lose what /proc hides") {
			r.Errorf("the run's warnings are %q", ofRun)
		}
	})
}

func TestRunWithoutAReaperSaysSoOnce(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.declare(0, "pass.0", "pass.1")
		for disabled, want := range map[string]int{"": 0, "cgroup": 0, "reaper": 1, "reaper,cgroup": 1} {
			for _, cmd := range []func() *exec.Cmd{func() *exec.Cmd { return r.test("-j", "2") }, func() *exec.Cmd { return r.exec("pass.0") }} {
				r.exits(0, under("export KILLTREE_DISABLE="+disabled, cmd()))
				if got := strings.Count(r.log(), "is weaker than reaper (it is turned off"); got != want {
					r.Errorf("without %q it is said %d times:\n%s", disabled, got, r.log())
				}
			}
		}
	})
}

func TestRunUnderGVisorSaysWhatItLoses(t *testing.T) {
	testenv.Root(t)
	testenv.Slow(t)
	asEachUser(t, func(r *rig) {
		sandboxed := func(cmd *exec.Cmd) *exec.Cmd {
			sandbox := []string{testenv.Peer(r, "runsc"), "--root", r.path("runsc"), "--network=none", "--ignore-cgroups", "do"}
			if r.user != nil {
				sandbox = append(sandbox, testenv.Peer(r, "setpriv"), fmt.Sprint("--reuid=", guest))
			}
			cmd.Path, cmd.Args, cmd.SysProcAttr.Credential = sandbox[0], slices.Concat(sandbox, cmd.Args), nil
			return cmd
		}
		output, err := sandboxed(r.command(r.atfrun, "strategies")).CombinedOutput()
		if err != nil || !strings.Contains(string(output), "reaper  unavailable") {
			r.Skipf("gVisor does not run here, or has reapers by now: %v\n%s", err, output)
		}
		r.declare(0, "pass.0")
		for _, cmd := range []func() *exec.Cmd{func() *exec.Cmd { return r.test() }, func() *exec.Cmd { return r.exec("pass.0") }} {
			// gVisor gives each stream an offset of its own, so they would overwrite each other.
			r.exits(0, under("exec >/dev/null", sandboxed(cmd())))
			r.wantSaid("weaker than reaper (this kernel has no subreapers", "it loses a daemon that drops its marks")
		}
	})
}

// userManager runs its arguments as nobody, beside a systemd of that user's. It has
// namespaces of its own, in which the test's cgroup is the root.
const userManager = `
mount -t cgroup2 none /sys/fs/cgroup
mount -t tmpfs none /run
export XDG_RUNTIME_DIR=/run/user/65534 HOME=/run/user/65534
cgroup=/sys/fs/cgroup/user.slice/user-65534.slice/user@65534.service
mkdir -p /run/systemd/system "$HOME/.config/systemd/user" $cgroup
printf '[Unit]\nDefaultDependencies=no\n' >"$HOME/.config/systemd/user/nothing.target"
chown -R 65534:65534 "$HOME" $cgroup
echo $$ >$cgroup/cgroup.procs
nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
nobody /lib/systemd/systemd --user --unit=nothing.target &
until nobody systemctl --user --quiet is-active nothing.target 2>/dev/null; do kill -0 $!; sleep 0.05; done
nobody "$@"`

func TestDocumentedSystemdLineEnablesCgroup(t *testing.T) {
	testenv.Root(t)
	testenv.Slow(t)
	r := newRig(t, nil)
	systemdRun := testenv.Peer(r, "systemd-run")
	manual, err := os.ReadFile("../../../../docs/strategies.md")
	if err == nil && !strings.Contains(string(manual), "`systemd-run --user --scope -p Delegate=yes atfrun") {
		r.Error("the manual has another line")
	}
	for delegate, want := range map[string]string{"yes": "auto picks reaper+cgroup\n", "no": "auto picks reaper\n"} {
		cmd := r.test()
		cmd.Path = testenv.Peer(r, "unshare")
		cmd.Args = []string{
			"unshare", "--cgroup", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", userManager, "sh",
			systemdRun, "--user", "--scope", "-p", "Delegate=" + delegate, r.atfrun, "strategies",
		}
		r.endsWith(0, r.startTest(r.inCgroup(r.newCgroup(), cmd)))
		r.wantSaid(want)
	}
}
