//go:build unix

package killtree_test

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

const (
	hogMemory = 160 << 20
	hogCPU    = 300 * time.Millisecond
)

// hog uses hogMemory and hogCPU, says so, and waits for its stdin to end.
func hog() {
	memory, _ := syscall.Mmap(-1, 0, hogMemory, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	for i := 0; i < hogMemory; i += 4096 {
		memory[i] = 1
	}
	for self := (proclist.ID{PID: os.Getpid()}); ; {
		if usage, err := self.Usage(); err != nil || usage.CPU >= hogCPU {
			break
		}
	}
	os.Stdout.WriteString("full\n")
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(memory)
}

// startHogs starts two hogs that are orphans, and returns when both are full.
func startHogs(t *testing.T, strategy killtree.Strategy, limits killtree.Limits) *killtree.Tree {
	t.Helper()
	inner := again(t)
	cmd := sh(`exec 3<&0; ("$@" <&3 &); ("$@" <&3 &); read line`, inner.Args...)
	cmd.Env = inner.Env
	must(cmd.StdinPipe())(t)
	started := pipeFrom(t, cmd)
	tree := start(t, cmd, strategy)
	tree.SetLimits(limits)
	output := started()
	must(output.ReadString('\n'))(t)
	must(output.ReadString('\n'))(t)
	return tree
}

func TestUsageIncludesOrphans(t *testing.T) {
	if inside(t) {
		hog()
		return
	}
	// The first is told of every process that ends, and the second only of the command.
	for _, strategy := range []killtree.Strategy{killtree.Auto, killtree.Group} {
		tree := startHogs(t, strategy, killtree.Limits{})
		live := must(tree.Usage())(t)
		final := must(tree.Kill())(t).Usage
		for _, usage := range []killtree.Usage{live, final} {
			if usage.CPU < 2*hogCPU || usage.PeakMemory < 2*hogMemory || usage.PeakMemory > 4*hogMemory || usage.OverMemory || usage.OverProcesses {
				t.Errorf("%v: %+v", strategy, usage)
			}
		}
	}
}

func TestEachTreeOfASupervisorHasItsOwnUsage(t *testing.T) {
	if inside(t) {
		hog()
		return
	}
	needsSupervisor(t)
	supervisor := must(killtree.NewSupervisor(killtree.Auto))(t)
	defer supervisor.Close()
	run := func(cmd *exec.Cmd) killtree.Usage {
		<-must(supervisor.Start(cmd))(t).Done()
		return must(supervisor.Kill())(t).Usage
	}
	// Neither is ever sampled, and NetBSD keeps no peak for a process that has ended.
	if usage := run(again(t)); usage.CPU < hogCPU || usage.PeakMemory < hogMemory && runtime.GOOS != "netbsd" {
		t.Errorf("the hog: %+v", usage)
	}
	if usage := run(sh(":")); usage.CPU >= hogCPU || usage.PeakMemory >= hogMemory {
		t.Errorf("the command after it: %+v", usage)
	}
}

func TestLimitsAreForTheWholeTree(t *testing.T) {
	if inside(t) {
		hog()
		return
	}
	// Under this strategy the kernel enforces nothing, so the hogs can pass the limits.
	tree := startHogs(t, killtree.Group, killtree.Limits{Memory: 4 * hogMemory, Processes: 3})
	// The subshells that started the hogs may still be exiting.
	eventually(t, "three processes are left", func() bool { return len(must(tree.Processes())(t)) == 3 })
	if usage := must(tree.Usage())(t); usage.OverMemory || usage.OverProcesses {
		t.Errorf("three processes, with many threads, are within the limits: %+v", usage)
	}
	if enforcer := tree.SetLimits(killtree.Limits{Memory: 3 * hogMemory / 2, Processes: 2}); enforcer != 0 {
		t.Errorf("enforced by %v", enforcer)
	}
	if usage := must(tree.Usage())(t); !usage.OverMemory || !usage.OverProcesses {
		t.Errorf("no single process is over the limits, but the tree is: %+v", usage)
	}
}
