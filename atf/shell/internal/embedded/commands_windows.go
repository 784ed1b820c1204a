package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"

	"github.com/atfrun/atfrun/internal/msys"
	"github.com/atfrun/atfrun/killtree"
)

// CanRun is the name of a command in this shell that succeeds if its argument is a
// command that the shell can run.
const CanRun = "__atf_can_run"

const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// commands runs whatever is neither a function nor a builtin.
type commands struct {
	scriptCommand func(path string) []string
}

func (c commands) handler(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		shell := interp.HandlerCtx(ctx)
		name := args[0]
		if name == CanRun && len(args) == 2 {
			if c.find(shell, args[1]) == nil && fallbackUtility(args[1]) == nil && !interp.IsBuiltin(args[1]) {
				return interp.ExitStatus(1)
			}
			return nil
		}
		if command := c.find(shell, name); command != nil {
			return runProgram(ctx, shell, append(command, args[1:]...))
		}
		run := fallbackUtility(name)
		if run == nil {
			fmt.Fprintf(shell.Stderr, "%s: command not found (this is atfrun's embedded shell; Git for Windows or MSYS2 has the Unix tools)\n", name)
			return interp.ExitStatus(exitNotFound)
		}
		if err := run(shell, args[1:]); err != nil {
			fmt.Fprintf(shell.Stderr, "%s: %v\n", name, err)
			return interp.ExitStatus(1)
		}
		return nil
	}
}

// find returns the command for a program or a script, or nil.
func (c commands) find(shell interp.HandlerContext, name string) []string {
	dirs := []string{""}
	if !strings.ContainsAny(name, `:\/`) {
		dirs = filepath.SplitList(shell.Env.Get("PATH").String())
	}
	for _, dir := range dirs {
		path := absolute(shell, filepath.Join(dir, name))
		if command := c.scriptCommand(path); command != nil {
			return command
		}
		if killtree.Command(context.Background(), path).Err == nil {
			return []string{path}
		}
	}
	return nil
}

// runProgram builds the command with killtree, which keeps cmd.exe from interpreting
// a batch file's arguments.
func runProgram(ctx context.Context, shell interp.HandlerContext, command []string) error {
	cmd := killtree.CommandIn(ctx, shell.Dir, exportedEnv(shell), command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = shell.Stdin, shell.Stdout, shell.Stderr
	err := msys.Prepare(cmd)
	if err == nil {
		err = cmd.Run()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		// A Windows exit code has 32 bits, and must not become 0 when it is cut to 8.
		return interp.ExitStatus(min(uint32(exit.ExitCode()), math.MaxUint8))
	}
	if err != nil {
		fmt.Fprintf(shell.Stderr, "%s: %v\n", command[0], err)
		return interp.ExitStatus(exitCannotRun)
	}
	return nil
}

func exportedEnv(shell interp.HandlerContext) []string {
	env := []string{}
	for name := range shell.Env.Each { // also yields names that were since unset
		if variable := shell.Env.Get(name); variable.Exported && variable.IsSet() {
			env = append(env, name+"="+variable.String())
		}
	}
	return env
}

func absolute(shell interp.HandlerContext, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(shell.Dir, path)
}

// fallbackUtility returns a stand-in for one of the two programs that hardly any test
// can do without, or nil.
func fallbackUtility(name string) func(interp.HandlerContext, []string) error {
	switch name {
	case "cat":
		return cat
	case "sleep":
		return sleep
	}
	return nil
}

func cat(shell interp.HandlerContext, files []string) error {
	if len(files) == 0 {
		files = []string{"-"}
	}
	for _, name := range files {
		if err := catOne(shell, name); err != nil {
			return err
		}
	}
	return nil
}

func catOne(shell interp.HandlerContext, name string) (err error) {
	switch {
	case name == "/dev/null", name == "-" && shell.Stdin == nil:
		return nil
	case name == "-":
		_, err = io.Copy(shell.Stdout, shell.Stdin)
		return err
	case strings.HasPrefix(name, "-"):
		return fmt.Errorf("%s: the embedded shell's cat has no options", name)
	}
	file, err := os.Open(absolute(shell, name))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(shell.Stdout, file)
	return err
}

func sleep(_ interp.HandlerContext, args []string) error {
	text := strings.Join(args, " ")
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || seconds < 0 {
		return fmt.Errorf("%q: want a number of seconds", text)
	}
	time.Sleep(time.Duration(min(seconds, 1e9) * float64(time.Second)))
	return nil
}
