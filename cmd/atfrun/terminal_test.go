package main

import (
	"fmt"
	"os/exec"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// terminalCommand drives an interactive bash in a tmux server of the script's own.
//
//	terminal start           open it, with the prompt "ready>"
//	terminal run LINE        type a line, and Enter
//	terminal press KEY       press a key, such as C-c
//	terminal shows REGEXP    wait for the screen to match
//	! terminal shows REGEXP  the screen does not match now
//	terminal paints REGEXP   as shows, with the escape sequences of colours
func terminalCommand(ts *testscript.TestScript, negated bool, args []string) {
	tmux := func(args ...string) (string, error) {
		cmd := exec.Command("tmux", append([]string{"-u", "-S", "tmux.socket", "-f", "/dev/null"}, args...)...)
		cmd.Dir = ts.Getenv("WORK")
		for _, name := range []string{"PATH", "HOME", "TMPDIR", "WORK", "KYUA_CONFDIR", "ATFRUN_STORE", "GORACE", inScript} {
			cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
		}
		return string(out), err
	}
	must := func(args ...string) {
		_, err := tmux(args...)
		ts.Check(err)
	}
	matches := func(pattern string, flags ...string) error {
		screen, err := tmux(append([]string{"capture-pane", "-p", "-J", "-S", "-"}, flags...)...)
		if err == nil && regexp.MustCompile("(?m)"+pattern).MatchString(screen) == negated {
			err = fmt.Errorf("the screen is:\n%s", screen)
		}
		return err
	}
	switch args[0] {
	case "start":
		must("new-session", "-d", "-x", "120", "-y", "50", "env", "PS1=ready> ", "TERM=xterm", "bash", "--norc", "--noprofile")
		ts.Defer(func() { _, _ = tmux("kill-server") })
		ts.Check(eventually(func() error { return matches("^ready>") }))
	case "run":
		must("send-keys", "-l", args[1]+"\r")
	case "press":
		must("send-keys", args[1])
	case "shows":
		if negated {
			ts.Check(matches(args[1]))
		} else {
			ts.Check(eventually(func() error { return matches(args[1]) }))
		}
	case "paints":
		ts.Check(matches(args[1], "-e"))
	default:
		ts.Fatalf("unknown terminal command %q", args[0])
	}
}
