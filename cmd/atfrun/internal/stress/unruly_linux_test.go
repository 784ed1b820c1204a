//go:build soak

package stress

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEveryDamageToTheRunsDirectory(t *testing.T) {
	asEachUser(t, func(r *rig) { r.surviveDamage(damages) })
}

func TestStuckOutputAsEachUser(t *testing.T) { asEachUser(t, (*rig).endWithStuckOutput) }

func TestSIGCONTAtEveryMoment(t *testing.T) { asEachUser(t, func(r *rig) { r.continueAtOnce(100) }) }

func TestSixMillionCasesAreRefusedInLittleMemory(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.useUnruly()
		names := make([]string, 1_000_000)
		for i := range names {
			names[i] = fmt.Sprint("c", i)
		}
		r.declare(0, names...)
		suite := "syntax(2) test_suite('s')"
		for i := range 6 {
			name := fmt.Sprint("p", i)
			suite += fmt.Sprintf(" atf_test_program{name='%s'}", name)
			r.must(os.Link(r.path("t"), r.path(name)), os.Link(r.path("t.list"), r.path(name+".list")))
		}
		r.must(os.WriteFile(r.path("Kyuafile"), []byte(suite), 0o644))
		cmd := r.test("-j", "6")
		r.must(cmd.Start())
		// The peak that wait tells would include this process's own, which a child inherits.
		var peak int
		for ; !r.hasEnded(cmd); time.Sleep(10 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, rest, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(rest, &peak) // a process that has ended has none
		}
		r.exits(2, cmd)
		r.wantClearMessage("too many cases are selected")
		if r.Logf("the peak was %d MiB", peak>>10); peak == 0 || peak > 800<<10 {
			r.Error("want under 800 MiB")
		}
	})
}

func TestVandalsAmongManyJobs(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.useUnruly()
		names := []string{"vandal.0"}
		for i := range 200 {
			names = append(names, fmt.Sprint("pass.", i))
		}
		r.declare(0, names...)
		for seed, damage := range []string{damages[0], damages[1], damages[3], damages[4]} {
			r.exits(1, with(r.test("-j", "24", "--seed", fmt.Sprint(seed)), "DAMAGE="+damage))
			r.wantCulprit(len(names), "t:vandal.0", damage)
		}
	})
}

func TestCleanerAtRandomMoments(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.useUnruly()
		r.addToolUser()
		var names []string
		for i := range 100 {
			names = append(names, fmt.Sprint("pass.", i))
		}
		r.declare(0, names...)
		random, hits := rand.New(rand.NewPCG(5, 6)), 0
		for range 20 {
			cmd := r.test("-j", "4", "--atf-sh", "builtin")
			r.must(cmd.Start())
			var areas []string
			r.eventually("the run has its directory", func() bool {
				areas, _ = filepath.Glob(r.path("tmp/*/0"))
				return len(areas) > 0 || r.hasEnded(cmd)
			})
			time.Sleep(time.Duration(random.Int64N(int64(300*time.Millisecond) >> random.IntN(6))))
			for _, slot := range areas {
				_ = os.RemoveAll(filepath.Dir(slot)) // it races with the run, as a cleaner does
			}
			r.exits(0, cmd)
			r.wantCulprit(len(names)+1, "", "a cleaner")
			hits += min(1, strings.Count(r.log(), "was removed"))
		}
		r.Logf("%d runs had to repeat something", hits)
	})
}
