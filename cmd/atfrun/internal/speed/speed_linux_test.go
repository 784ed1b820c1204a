package speed

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/testdata/testenv"
)

const runs = 10

func kyua(b *testing.B, jobs string, args ...string) []string {
	return append([]string{testenv.Peer(b, "kyua"), "--config=none", "-v", "parallelism=" + jobs}, args...)
}

func BenchmarkEmptyCases(b *testing.B) {
	for _, jobs := range []string{"1", "2"} {
		for _, user := range []string{"self", "nobody"} {
			b.Run("jobs="+jobs+"/user="+user, func(b *testing.B) {
				t := newTrack(b).emptyCases(10)
				if user == "nobody" {
					testenv.Root(b)
					t.user = &syscall.Credential{Uid: 65534, Gid: 65534}
				}
				floor, err := os.ReadFile("testdata/floor.c")
				t.must(err)
				t.compile("floor", string(floor))
				ms := t.race(runs, []string{t.atfrun, "test", "-j", jobs}, append([]string{t.path("floor"), jobs}, t.programs...), kyua(b, jobs, "test"))
				b.ReportMetric(ms[0], "atfrun-ms")
				b.ReportMetric(ms[0]/ms[1], "atfrun/floor")
				b.ReportMetric(ms[2]/ms[0], "kyua/atfrun")
			})
		}
	}
}

// freeCheck is the least that an atf_check can cost: it only runs its command.
const freeCheck = `atf_check() { while [ "${1#-}" != "$1" ]; do shift 2; done; (exec "$@") >out 2>err || :; }`

// BenchmarkShellCases takes the same cases under freeCheck as its floor.
func BenchmarkShellCases(b *testing.B) {
	testenv.Peer(b, "atf-sh")
	b.Run("test", func(b *testing.B) {
		t, floor := newTrack(b).shellCases(""), newTrack(b).shellCases(freeCheck)
		ms := t.race(runs, []string{t.atfrun, "test"}, []string{t.atfrun, "test", "-k", floor.path("Kyuafile")}, kyua(b, "1", "test"))
		b.ReportMetric(ms[0], "atfrun-ms")
		b.ReportMetric(ms[0]/ms[1], "atfrun/floor")
		b.ReportMetric(ms[2]/ms[0], "kyua/atfrun")
	})
	b.Run("list", func(b *testing.B) {
		t := newTrack(b).shellCases("")
		ms := t.race(runs, []string{t.atfrun, "list"}, kyua(b, "1", "list"))
		b.ReportMetric(ms[0], "atfrun-ms")
		b.ReportMetric(ms[1]/ms[0], "kyua/atfrun")
	})
}

// BenchmarkHugeSuite takes minutes, so the huge suite runs once, between runs of the smaller.
func BenchmarkHugeSuite(b *testing.B) {
	small, huge := newTrack(b).emptyCases(100), newTrack(b).emptyCases(1000)
	test := []string{huge.atfrun, "test", "-j", "2"}
	before, _ := small.run(test...)
	elapsed, state := huge.run(test...)
	after, _ := small.run(test...)
	b.ReportMetric(elapsed.Seconds()/10/((before+after).Seconds()/2), "per-case-100k/10k")
	b.ReportMetric(peakMegabytes(state), "runner-MB")
	for _, format := range []string{"json", "junit", "html"} {
		elapsed, state := huge.run(huge.atfrun, "report", "--format", format)
		b.ReportMetric(elapsed.Seconds(), format+"-s")
		b.ReportMetric(peakMegabytes(state), format+"-MB")
	}
}

func peakMegabytes(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	var peaks []float64
	for _, size := range []string{"0", "1G"} {
		t := newTrack(b)
		t.must(os.WriteFile(t.path("t"), []byte("#!/bin/sh\nyes | head -c "+size+"\n"), 0o755))
		_, state := t.run(t.atfrun, "test", "./t")
		peaks = append(peaks, peakMegabytes(state))
	}
	b.ReportMetric(peaks[1]-peaks[0], "added-MB")
}

// BenchmarkDeadline reports how long after its limit a hang is noticed, and how
// long until its report is made, its tree gone and its directory removed.
func BenchmarkDeadline(b *testing.B) {
	const limit = 50 * time.Millisecond
	for load, spinners := range map[string]int{"idle": 0, "busy": runtime.NumCPU()} {
		b.Run(load, func(b *testing.B) {
			t := newTrack(b)
			t.compile("program", `#include <atf-c.h>
				#include <unistd.h>
				ATF_TC_WITHOUT_HEAD(hang);
				ATF_TC_BODY(hang, tc) { atf_tc_expect_timeout("it hangs"); sleep(60); }
				ATF_TP_ADD_TCS(tp) { ATF_TP_ADD_TC(tp, hang); return atf_no_error(); }`, "-latf-c")
			t.register(1)
			for range spinners {
				spinner := exec.Command("sh", "-c", "ulimit -t 120; while :; do :; done")
				t.must(spinner.Start())
				b.Cleanup(func() { _, _ = spinner.Process.Kill(), spinner.Wait() })
			}
			t.run(t.atfrun, "test", "--timeout", limit.String(), "--repeat", "300", "--events", "events")
			var noticed, over []time.Duration
			for _, result := range t.results("events") {
				noticed, over = append(noticed, result.Duration-limit), append(over, result.Occupied-limit)
			}
			for _, rank := range []int{50, 99} {
				b.ReportMetric(percentile(noticed, rank), fmt.Sprintf("fired-p%d-ms", rank))
				b.ReportMetric(percentile(over, rank), fmt.Sprintf("over-p%d-ms", rank))
			}
		})
	}
}

type timing struct {
	TimedOut bool          `json:"timed_out"`
	Duration time.Duration `json:"duration_ns"`
	Occupied time.Duration `json:"occupied_ns"`
}

// results returns the timings of the cases that timed out.
func (t *track) results(events string) (results []timing) {
	file, err := os.Open(t.path(events))
	t.must(err)
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var result timing
		if t.must(json.Unmarshal(lines.Bytes(), &result)); result.TimedOut {
			results = append(results, result)
		}
	}
	return results
}
