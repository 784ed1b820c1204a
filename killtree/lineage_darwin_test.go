package killtree_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

func TestMacOSHasEveryMarkOrSaysWhichItLacks(t *testing.T) {
	needsSupervisor(t)
	for off, want := range map[kernel.Facility]string{
		"": "", kernel.Lineage: "unique ids", kernel.Descriptor: "an inherited descriptor", kernel.Holders: "holders",
	} {
		t.Setenv(kernel.DisableVariable, string(off))
		weakness := killtree.Auto.Weakness()
		err := killtree.Options{Strict: true}.Run(sh(":"))
		if !strings.Contains(weakness, want) || (weakness == "") != (want == "") || (err == nil) != (want == "") {
			t.Errorf("without %q the weakness is %q, and Strict gives %v", off, weakness, err)
		}
	}
}

func TestLineageFindsADaemonWithNoMarks(t *testing.T) {
	if inside(t) {
		leaveDaemon(t)
	}
	for off, want := range map[string]bool{"descriptor,lineage": false, "descriptor": true} {
		t.Setenv(kernel.DisableVariable, off)
		supervisor := newSupervisor(t, killtree.Auto)
		daemon := daemonFrom(t, outputIn(t, supervisor, again(t)))
		if report := must(supervisor.Kill())(t); kernel.Exited(daemon) != want {
			t.Errorf("without %s: %v", off, report)
		}
	}
}

func TestLineageRemembersAParentThatItHasSeen(t *testing.T) {
	if inside(t) {
		fmt.Println("waiting")
		must(io.ReadAll(os.Stdin))(t)
		leaveDaemon(t)
	}
	t.Setenv(kernel.DisableVariable, "descriptor")
	supervisor := newSupervisor(t, killtree.Auto)
	middle := again(t)
	cmd := sh(`"$@"; exit`, middle.Args...)
	stdin, release, err := os.Pipe()
	check(t, err)
	defer stdin.Close()
	cmd.Env, cmd.Stdin = middle.Env, stdin
	started := pipeFrom(t, cmd)
	child := must(supervisor.Start(cmd))(t)
	output := started()
	must(output.ReadString('\n'))(t)
	must(supervisor.Processes())(t)
	release.Close()
	daemon := daemonFrom(t, must(output.ReadString('\n'))(t))
	must(child.Wait())(t)
	if report := must(supervisor.Kill())(t); !kernel.Exited(daemon) {
		t.Errorf("got %v", report)
	}
}
