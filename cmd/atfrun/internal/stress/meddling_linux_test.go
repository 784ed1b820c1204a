package stress

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/testdata/testenv"
)

//go:embed testdata/t_meddler
var meddlerProgram []byte

// A meddler is a kind of case in t_meddler, with what its result must say.
type meddler struct {
	kind, verdict string
	// told is in the reason or a warning. leak is the name of a leak.
	told, leak string
}

var (
	supervisorMeddlers = []meddler{
		{"strace", "passed", "", "strace"},
		{"strace-all", "passed", "", "strace"},
		{"gdb", "passed", `"gdb" traced a supervisor`, "gdb"},
		{"stop", "passed", "its supervisor was stopped", ""},
		{"traceme", "broken", "asked to be traced", "sleep"},
	}
	cgroupMeddlers = []meddler{
		{"freeze", "passed", "was frozen while the command ran", ""},
		{"freeze-and-go", "passed", "was frozen while the command ran", ""},
		{"remove", "passed", "was removed while the command ran", ""},
		{"freeze-supervisor", "passed", "its supervisor was frozen", ""},
		{"nest", "passed", "", ""},
	}
)

// addMeddlers gives the rig t_meddler's cases too.
func (r *rig) addMeddlers() {
	for _, peer := range []string{"strace", "gdb", "perl", "timeout"} {
		testenv.Peer(r, peer)
	}
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' && (r.user != nil || os.Geteuid() != 0) {
		r.Skip("Yama keeps this user's processes from tracing their parents")
	}
	r.must(os.Rename(r.path("t"), r.path("t_mixed")), os.WriteFile(r.path("t"), meddlerProgram, 0o755))
}

// startTest starts a run, and kills it if the test ends first.
func (r *rig) startTest(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, fmt.Sprint("SYS_PTRACE=", unix.SYS_PTRACE), fmt.Sprint("SYS_PRCTL=", unix.SYS_PRCTL))
	r.must(cmd.Start())
	r.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd
}

// endsWith is exits for a run that may hang if it is faulty.
func (r *rig) endsWith(status int, cmd *exec.Cmd) {
	r.Helper()
	r.eventually("the run has ended", func() bool { return stateOf(cmd.Process.Pid) == "Z" })
	r.exits(status, cmd)
}

// warnings returns those of the run, and those of each case by its name.
func (r *rig) warnings() (ofRun []string, ofCase map[string]string) {
	var run struct {
		Warnings []string
		Cases    []struct {
			ID       string
			Warnings []string
		}
	}
	output, _ := r.command(r.atfrun, "report", "--format", "json", "-r", r.stored()).Output() // its status is the run's
	r.must(json.Unmarshal(output, &run))
	ofCase = map[string]string{}
	for _, c := range run.Cases {
		ofCase[strings.TrimPrefix(c.ID, "t:")] = strings.Join(c.Warnings, "\n")
	}
	return run.Warnings, ofCase
}

// wantOnlyMeddlersBlamed checks a run of that many cases.
func (r *rig) wantOnlyMeddlersBlamed(meddlers []meddler, count int) {
	r.Helper()
	r.wantNothingLeft()
	run := r.report()
	if len(run.Cases) != count || !run.Complete {
		r.Errorf("%d results of %d; complete: %v\n%s", len(run.Cases), count, run.Complete, r.log())
	}
	_, warnings := r.warnings()
	for _, c := range run.Cases {
		said := c.Reason + warnings[c.name()]
		i := slices.IndexFunc(meddlers, func(m meddler) bool { return m.kind == kindOf(c.name()) })
		if i < 0 {
			if fault := r.fault(c); fault != "" || warnings[c.name()] != "" {
				r.Errorf("the neighbour %s: %s %s", c.ID, fault, said)
			}
			continue
		}
		leaked := meddlers[i].leak == "" && len(c.Leaks) == 0
		for _, leak := range c.Leaks {
			leaked = leaked || leak.Name == meddlers[i].leak
		}
		if c.Verdict != meddlers[i].verdict || !strings.Contains(said, meddlers[i].told) || !leaked {
			r.Errorf("got %+v with the warnings %q, want %+v", c, warnings[c.name()], meddlers[i])
		}
	}
}

// meddle runs the meddlers at once, each with a neighbour after it.
func (r *rig) meddle(meddlers []meddler, status int) {
	r.Helper()
	var names []string
	for _, m := range meddlers {
		names = append(names, m.kind+".0", "pass."+m.kind)
	}
	r.declare(0, names...)
	r.endsWith(status, r.startTest(r.test("-j", fmt.Sprint(len(meddlers)), "--seed", "1")))
	r.wantOnlyMeddlersBlamed(meddlers, len(names))
}

func TestCaseThatMeddlesWithItsSupervisorHurtsOnlyItself(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		r.meddle(supervisorMeddlers, 1)
		// Alone, since it also traces the supervisors that start after it.
		r.meddle([]meddler{{"strace-runner", "passed", "", "strace"}}, 0)
	})
}

// exec returns the command that runs one case under "atfrun exec", in a new directory.
func (r *rig) exec(name string, flags ...string) *exec.Cmd {
	cmd := r.test()
	cmd.Args = slices.Concat([]string{r.atfrun, "exec"}, flags, []string{"--", r.path("t"), "-r/dev/null", name})
	cmd.Dir = r.stored()
	r.must(os.Mkdir(cmd.Dir, 0), os.Chmod(cmd.Dir, 0o777))
	return cmd
}

func (r *rig) wantSaid(texts ...string) {
	r.Helper()
	for _, text := range texts {
		if !strings.Contains(r.log(), text) {
			r.Errorf("want %q in:\n%s", text, r.log())
		}
	}
}

func TestCommandThatMeddlesUnderExecIsNamed(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		run := func(m meddler, cmd *exec.Cmd) {
			r.endsWith(map[string]int{"passed": 0, "broken": 125}[m.verdict], r.startTest(cmd))
			r.wantSaid(m.told, m.leak)
			r.wantNothingLeft()
		}
		for _, m := range supervisorMeddlers {
			run(m, r.exec(m.kind+".0"))
		}
		dir := r.newCgroup()
		for _, m := range cgroupMeddlers {
			run(m, r.inCgroup(dir, r.exec(m.kind+".0", "--strategy", "reaper+cgroup")))
			r.wantNoCgroupIn(dir)
		}
	})
}

func TestSIGTERMEndsARunWhoseSupervisorIsHeld(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		r.declare(0, "gdb-hangs.0")
		cmd := r.startTest(r.test())
		r.eventually("gdb has attached", func() bool { return r.grown("gdb-hangs.0") })
		r.must(cmd.Process.Signal(unix.SIGTERM))
		r.endsWith(-1, cmd)
		r.wantNothingLeft()
	})
}

// newCgroup makes a cgroup below this process's own, and gives it to the rig's user.
func (r *rig) newCgroup() (dir string) {
	if err := killtree.Cgroup.Check(); err != nil {
		testenv.MissingStrategy(r, "cgroup", err)
	}
	mount, err := exec.Command("awk", "/ - cgroup2 / { print $5; exit }", "/proc/self/mountinfo").Output()
	r.must(err)
	membership, _ := os.ReadFile("/proc/self/cgroup")
	_, own, _ := strings.Cut(strings.TrimSpace(string(membership)), "0::")
	dir, err = os.MkdirTemp(strings.TrimSpace(string(mount))+own, "stress-")
	r.must(err, os.Chmod(dir, 0o755))
	r.Cleanup(func() {
		_ = os.WriteFile(dir+"/cgroup.kill", []byte("1"), 0)
		// RemoveAll fails on the control files, but removes each empty cgroup.
		r.eventually("the test's cgroup is removed", func() bool { return os.RemoveAll(dir) == nil })
	})
	if r.user != nil {
		r.must(os.Chown(dir, guest, guest), os.Chown(dir+"/cgroup.procs", guest, guest))
	}
	return dir
}

// inCgroup has cmd start in the cgroup.
func (r *rig) inCgroup(dir string, cmd *exec.Cmd) *exec.Cmd {
	cgroup, err := os.Open(dir)
	r.must(err)
	r.Cleanup(func() { cgroup.Close() })
	cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(cgroup.Fd())
	return cmd
}

func (r *rig) wantNoCgroupIn(dir string) {
	r.Helper()
	if left, _ := filepath.Glob(dir + "/killtree-*"); len(left) > 0 {
		r.Errorf("cgroups are left: %v", left)
	}
}

func TestCaseThatMeddlesWithItsCgroupHurtsOnlyItself(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.addMeddlers()
		dir := r.newCgroup()
		// With one job and these names, a neighbour gets each meddler's cgroup next.
		var names []string
		for _, m := range cgroupMeddlers {
			names = append(names, m.kind+".0", "pass."+m.kind)
		}
		r.declare(0, names...)
		r.endsWith(0, r.startTest(r.inCgroup(dir, r.test("--strategy", "reaper+cgroup"))))
		r.wantOnlyMeddlersBlamed(cgroupMeddlers, len(names))
		r.wantNoCgroupIn(dir)
	})
}
