package runner

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/internal/msys"
)

// A commandBuilder turns a program and an invocation into an isolated command.
type commandBuilder struct {
	launcher *shell.Launcher
	// inherited is the runner's environment without what a case must not see.
	inherited []string
	// anchors keep a case's temporary directory from becoming the /tmp of msysShells.
	anchors    msys.Anchors
	msysShells []string

	mu sync.Mutex
	// launches caches how to start the most recent programs, by path. Cases run program
	// by program, so a small cache is enough even for a huge suite.
	launches map[string]launch
}

const maxCachedLaunches = 256

// A launch is how one program is started, or why it cannot be.
type launch struct {
	shell.Launch
	err error
}

func newCommandBuilder(launcher *shell.Launcher) *commandBuilder {
	unset := []string{"LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"}
	inherited := withoutVariables(os.Environ(), unset)
	return &commandBuilder{launcher: launcher, inherited: append(inherited, "TZ=UTC"), msysShells: hostshell.MSYSShells(), launches: map[string]launch{}}
}

// withoutVariables deletes from env, in place, the variables with those upper-case names.
func withoutVariables(env, names []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, canonicalVariable(name))
	})
}

func (c *commandBuilder) launch(p *model.Program) launch {
	c.mu.Lock()
	l, known := c.launches[p.Path]
	c.mu.Unlock()
	if known {
		return l
	}
	var isScript bool
	if l.Launch, isScript, l.err = c.launcher.Launch(p.Path); !isScript {
		l.Launch = shell.Launch{Path: p.Path, Args: []string{p.Path}}
	}
	if l.err != nil {
		return l // not cached, since the cause may be damage that is about to be repaired
	}
	c.anchors.Hold(hostshell.MSYSShellOf(l.Path)...)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.launches) >= maxCachedLaunches {
		clear(c.launches)
	}
	c.launches[p.Path] = l
	return l
}

// isolatedCommand returns the command for one step of a case.
func (c *commandBuilder) isolatedCommand(l shell.Launch, invocation protocol.Invocation, startDir, workDir string, user *account.Account) *exec.Cmd {
	env := c.environment(startDir, workDir, invocation.Unset, slices.Concat(l.Env, invocation.Env))
	return systemCommand(l.Path, slices.Concat(l.Args, invocation.Args), env, startDir, user)
}

// environment returns a command's variables. Of two with one name, the later wins.
func (c *commandBuilder) environment(startDir, workDir string, unset, own []string) []string {
	c.anchors.Hold(c.msysShells...)
	inherited, ofDirs := c.inherited, workDirVariables(workDir)
	if len(unset) > 0 {
		inherited, ofDirs = withoutVariables(slices.Clone(inherited), unset), withoutVariables(ofDirs, unset)
	}
	if startDir != workDir {
		ofDirs = append(ofDirs, "PWD="+startDir) // so that a directory reached through a link keeps its name
	}
	return slices.Concat(inherited, ofDirs, own)
}

// unprivilegedUser returns the name of the account that the program's cases may
// ask to run as, or "".
func (r *Runner) unprivilegedUser(p *model.Program) string {
	if r.options.UnprivilegedUser != "" {
		return r.options.UnprivilegedUser
	}
	return p.Variables["unprivileged-user"]
}

// userFor returns the account to run the case as, or nil for the runner's own.
func (r *Runner) userFor(c model.Case) (*account.Account, error) {
	if c.Metadata.User != model.Unprivileged || os.Geteuid() != 0 {
		return nil, nil
	}
	user, err := account.Lookup(r.unprivilegedUser(c.Program))
	if err != nil {
		return nil, fmt.Errorf("the unprivileged user: %w", err)
	}
	return &user, nil
}
