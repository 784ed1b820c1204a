package main

import (
	"fmt"
	"os/exec"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

// A terminal has an interactive shell on it.
type terminal interface {
	send(keys string) error
	screen(colours bool) (string, error)
}

// terminalCommand drives a terminal of the script's own.
//
//	terminal start           open one, with the system's sh and the prompt "ready>"
//	terminal start tmux      the same with bash in tmux, where text can be erased
//	terminal run LINE        type a line, and Enter
//	terminal press KEY       press C-c, C-z or Enter
//	terminal shows REGEXP    wait for the screen to match
//	! terminal shows REGEXP  the screen does not match now
//	terminal paints REGEXP   as shows, with the escape sequences of colours
func terminalCommand(ts *testscript.TestScript, negated bool, args []string) {
	state := stateOf(ts)
	matches := func(pattern string, colours bool) error {
		screen, err := state.terminal.screen(colours)
		if err == nil && regexp.MustCompile("(?m)"+pattern).MatchString(screen) == negated {
			err = fmt.Errorf("the screen is:\n%s", screen)
		}
		return err
	}
	switch args[0] {
	case "start":
		if len(args) > 1 {
			state.terminal = startTmux(ts)
		} else {
			state.terminal = startPty(ts)
		}
		ts.Check(eventually(func() error { return matches("^ready>", false) }))
	case "run":
		ts.Check(state.terminal.send(args[1] + "\r"))
	case "press":
		key, known := map[string]string{"C-c": "\x03", "C-z": "\x1a", "Enter": "\r"}[args[1]]
		if !known {
			ts.Fatalf("unknown key %q", args[1])
		}
		ts.Check(state.terminal.send(key))
	case "shows":
		if negated {
			ts.Check(matches(args[1], false))
		} else {
			ts.Check(eventually(func() error { return matches(args[1], false) }))
		}
	case "paints":
		ts.Check(matches(args[1], true))
	default:
		ts.Fatalf("unknown terminal command %q", args[0])
	}
}

func terminalEnv(ts *testscript.TestScript) (env []string) {
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "WORK", "KYUA_CONFDIR", "ATFRUN_STORE", "GORACE", inScript} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	return env
}

type tmux struct{ ts *testscript.TestScript }

func startTmux(ts *testscript.TestScript) terminal {
	t := tmux{ts}
	_, err := t.run("new-session", "-d", "-x", "120", "-y", "50", "env", "PS1=ready> ", "TERM=xterm", "bash", "--norc", "--noprofile")
	ts.Check(err)
	ts.Defer(func() { _, _ = t.run("kill-server") })
	return t
}

func (t tmux) run(args ...string) (string, error) {
	cmd := exec.Command("tmux", append([]string{"-u", "-S", "tmux.socket", "-f", "/dev/null"}, args...)...)
	cmd.Dir, cmd.Env = t.ts.Getenv("WORK"), terminalEnv(t.ts)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out), err
}

func (t tmux) send(keys string) error {
	_, err := t.run("send-keys", "-l", keys)
	return err
}

func (t tmux) screen(colours bool) (string, error) {
	args := []string{"capture-pane", "-p", "-J", "-S", "-"}
	if colours {
		args = append(args, "-e")
	}
	return t.run(args...)
}
