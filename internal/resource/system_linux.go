package resource

import (
	"bytes"
	"fmt"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/cgrouppath"
	"github.com/atfrun/atfrun/internal/threads"
)

const (
	// pollInterval is about the time in which a shell forks a hundred processes.
	pollInterval        = 20 * time.Millisecond
	threadsAreProcesses = true
	processesPerSlot    = threads.PerSupervisor
)

func systemGauges() (processes, memory gauge, closeAll func()) {
	table, _ := cgrouppath.Read() // without it there are no cgroups to watch
	files := new(openFiles)
	return tighter(pidsGauge(files, table.Lineage("pids")), threadLimitGauge(files)), memoryGauge(files, table.Lineage("memory")), files.close
}

// tighter returns the gauge that has less free.
func tighter(a, b gauge) gauge {
	left := func(g gauge) int64 {
		if g.free != nil {
			if free, known := g.free(); known {
				return free
			}
		}
		return unlimited
	}
	if left(b) < left(a) {
		return b
	}
	return a
}

// pidsGauge watches the tightest pids.max of these cgroups.
func pidsGauge(files *openFiles, lineage []string) gauge {
	var tightest string
	var limit, least int64 = 0, unlimited
	for _, dir := range lineage {
		allowed, isLimited := parseCount(readOnce(dir, "pids.max"))
		if used, _ := parseCount(readOnce(dir, "pids.current")); isLimited && allowed-used < least {
			tightest, limit, least = dir, allowed, allowed-used
		}
	}
	if tightest == "" {
		return gauge{}
	}
	// A kernel that has pids.events.local counts a refusal in the cgroup whose limit it was.
	// Others, and version 1, count it in the cgroup of the process that forked.
	events := files.open(tightest, "pids.events.local")
	for _, dir := range lineage {
		if events == nil {
			events = files.open(dir, "pids.events")
		}
	}
	current := files.open(tightest, "pids.current")
	return gauge{
		limit: fmt.Sprintf("pids.max is %d", limit),
		free: func() (int64, bool) {
			used, known := parseCount(current.read())
			return limit - used, known
		},
		refusals: func() int64 {
			refused, _ := sumCounts(events.read(), "max")
			return refused
		},
	}
}

// threadLimitGauge watches RLIMIT_NPROC. To count a user's threads means reading all of
// /proc, so it goes by the count of all users' threads until that has moved far enough to
// matter. Other users' threads may hide a move, so a bad verdict asks for a new count.
func threadLimitGauge(files *openFiles) gauge {
	var load *kernelFile
	var own, all int64 // at the last count
	var mustRecount bool
	g := userLimitGauge(func(limit int64) (int64, bool) {
		_, rest, _ := bytes.Cut(load.read(), []byte("/"))
		now, known := parseCount(rest)
		if !known || now == 0 {
			return 0, false
		}
		if max(now-all, all-now) > max(0, limit-own)/4 || mustRecount && now > limit/2 {
			if own, known = countOwnProcesses(); !known {
				all = 0
				return 0, false
			}
			all = now
		}
		mustRecount = false
		return limit - max(0, own+now-all), true
	})
	if g.free != nil {
		load, g.requestRecount = files.open("/proc/loadavg"), func() { mustRecount = true }
	}
	return g
}

// memoryGauge goes by the tightest limit of these cgroups, or else the machine's memory.
// Memory counts as used up only once the kernel has killed for it.
func memoryGauge(files *openFiles, lineage []string) gauge {
	kilobytes, _ := sumCounts(readOnce("/proc/meminfo"), "MemAvailable:")
	g := gauge{room: kilobytes << 10, refusals: oomCounter(files, lineage)}
	for _, dir := range lineage {
		// The cache of files is left out of what is used, since the kernel takes that back.
		for name, usedKeys := range map[string][]string{"memory.max": {"anon", "shmem"}, "memory.limit_in_bytes": {"total_rss", "total_shmem"}} {
			if limit, isLimited := parseCount(readOnce(dir, name)); isLimited {
				if used, _ := sumCounts(readOnce(dir, "memory.stat"), usedKeys...); limit-used < g.room {
					g.room, g.limit = limit-used, "the limit is "+model.Size(limit).String()
				}
			}
		}
	}
	return g
}

// oomCounter returns a number that grows when the kernel kills for memory in the nearest cgroup.
//
// Version 2 also counts the kills for the limit of a cgroup below, such as a case's own.
// That is no shortage of what the cases share, so they are left out.
func oomCounter(files *openFiles, lineage []string) func() int64 {
	for _, dir := range lineage {
		events, local := files.open(dir, "memory.events"), files.open(dir, "memory.events.local")
		if events == nil {
			events = files.open(dir, "memory.oom_control")
		}
		if events == nil {
			continue
		}
		var counted, lastKills, lastBelow int64 = 0, -1, 0
		return func() int64 {
			text := events.read()
			if kills, _ := sumCounts(text, "oom_kill"); kills != lastKills {
				all, _ := sumCounts(text, "oom")
				own, known := sumCounts(local.read(), "oom")
				if !known || all-own <= lastBelow {
					counted++
				}
				lastKills, lastBelow = kills, max(lastBelow, all-own)
			}
			return counted
		}
	}
	return nil
}
