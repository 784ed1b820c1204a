package main

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf"
)

func main() {
	atf.Main([]atf.Case{
		{Name: "passed_check", Body: func(t *atf.T) {
			t.Check(exec.Command("ls", "-A"), atf.Want{})
			t.Check(exec.Command("ls", t.SrcDir()), atf.Want{Stdout: atf.Matches("^t_go$")})
		}},
		{Name: "failed_twice", Body: func(t *atf.T) { t.Error("a\nb"); t.Fatal("c") }},
		{Name: "failed_panic", Body: func(*atf.T) { panic("boom") }},
		{Name: "skipped_variable", Body: func(t *atf.T) { t.Skip(t.Var("word")) }},
		{Name: "skipped_requirement", Requires: atf.Requirements{Programs: []string{"no-such"}}, Body: (*atf.T).Fail},
		{Name: "expected_failure", Body: func(t *atf.T) { t.ExpectFail("r"); t.Fail() }},
		{Name: "expected_failure_exit", Body: func(t *atf.T) { t.ExpectExit(3, "r"); os.Exit(3) }},
		{Name: "expected_failure_death", Body: func(t *atf.T) { t.ExpectDeath("r"); panic("boom") }},
		{Name: "expected_failure_signal", Body: func(t *atf.T) {
			t.ExpectSignal(syscall.SIGHUP, "r")
			self, _ := os.FindProcess(os.Getpid()) // not syscall.Kill, since the kit builds this for Windows too
			_ = self.Signal(syscall.SIGHUP)
		}},
		// A timer to end it would also keep the runtime from noticing the deadlock.
		{Name: "expected_failure_deadlock", Timeout: 3 * time.Second, Body: func(t *atf.T) { t.ExpectTimeout("r"); select {} }},
		{Name: "broken_exit", Body: func(*atf.T) { os.Exit(0) }},
		{Name: "broken_cleanup", Body: (*atf.T).Pass, Cleanup: (*atf.T).Fail},
		{
			Name:    "passed_cleanup",
			Body:    func(t *atf.T) { t.Check(exec.Command("mkdir", "made"), atf.Want{}) },
			Cleanup: func(t *atf.T) { t.Check(exec.Command("rmdir", "made"), atf.Want{}) },
		},
	}...)
}
