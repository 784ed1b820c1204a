package shell

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

// A Launch says how to start a script in place of executing its file.
// On Windows, start it with package killtree, which knows how Git's sh reads a command line.
type Launch struct {
	// Path is the executable.
	Path string
	// Args begins with argv[0]. The script's own arguments are to be appended.
	Args []string
	// Env holds NAME=VALUE entries that add to the environment or replace its own.
	Env []string
	// Interpreter says, for people, what runs the script.
	Interpreter string
}

// A Launcher tells a runner how to start shell test programs. It is safe for
// concurrent use.
type Launcher struct {
	mode  Mode
	tools tools
}

// NewLauncher returns a Launcher that keeps its atf-check and atf-sh below dir.
// That directory must outlive the scripts, and be searchable by every user who
// is to run one. The caller removes it.
func NewLauncher(mode Mode, dir string) *Launcher {
	return &Launcher{mode: mode, tools: tools{dir: filepath.Join(dir, "atf-tools")}}
}

// Launch returns how to start the program at the given absolute path. If ok is
// false, the file is to be executed as it is.
//
// The error is for a shell script that cannot run, and names the cause and the
// remedy: CRLF line ends, a byte order mark, no execute bit, a missing shell.
func (l *Launcher) Launch(program string) (launch Launch, ok bool, err error) {
	first, err := readFirstLine(program)
	if err != nil {
		return Launch{}, false, nil //nolint:nilerr // executing it gives the better error, or even works
	}
	launch, ok = launchScript(program, first)
	builtin := first.namesAtfSh() && l.usesBuiltin(first)
	if first.EnvGetsTrailingBlank() && !builtin {
		return Launch{}, false, fmt.Errorf("%s:1: the line ends in a blank, which on this system env takes for part of the name %s; remove it", program, first.Name)
	}
	if !ok && !first.namesAtfSh() {
		return Launch{}, false, nil
	}
	if err := first.defect(program); err != nil {
		return Launch{}, false, err
	}
	if builtin {
		launch, err = l.launchBuiltin(program, first)
		return launch, err == nil, err
	}
	return launch, ok, nil
}

// usesBuiltin reports whether the built-in atf-sh is to run in place of the one that first names.
func (l *Launcher) usesBuiltin(first firstLine) bool {
	switch {
	case l.mode != Auto:
		return l.mode == Builtin
	case first.needsEnv():
		return false
	case !filepath.IsAbs(first.Name):
		return true
	}
	if _, err := os.Stat(first.Name); err != nil {
		return true
	}
	self, err := os.Executable()
	return err == nil && sameFile(first.Name, self)
}

func (l *Launcher) launchBuiltin(program string, first firstLine) (Launch, error) {
	if err := checkExecutable(program); err != nil {
		return Launch{}, err
	}
	if first.needsEnv() {
		return Launch{}, fmt.Errorf("%s:1: the built-in atf-sh can give a script only the NAME=VALUE words of env -S; remove the rest, or use the system's atf-sh", program)
	}
	args := first.Args
	for _, entry := range slices.Backward(first.Env) { // the last one counts, and -s outranks them all
		if name, ok := strings.CutPrefix(entry, hostshell.Variable+"="); ok && name != "" {
			args = append([]string{"-s" + name}, args...)
		}
	}
	sh, rest, err := parseOptions(args)
	if err != nil || len(rest) > 0 {
		return Launch{}, fmt.Errorf("%s:1: atf-sh is given %q, but takes only -sSHELL", program, strings.Join(first.Args, " "))
	}
	if _, err := exec.LookPath(sh.Argv[0]); err != nil {
		return Launch{}, shellError(sh, err)
	}
	toolsDir, atfCheck, err := l.tools.install()
	if err != nil {
		return Launch{}, fmt.Errorf("cannot set up the built-in atf-sh: %s", err.Error())
	}
	launch := launchWithLibrary(sh, atfCheck, program)
	if chosen := hostshell.Default(); os.Getenv(hostshell.Variable) != "" && !chosen.Embedded {
		// A relative name would mean something else to atf-check -x.
		launch.Env = append(launch.Env, hostshell.Variable+"="+chosen.Argv[0])
	}
	launch.Env = slices.Concat(launch.Env, first.Env)
	launch.appendToPath(toolsDir)
	return launch, nil
}

// appendToPath adds a directory at the end, where it hides nothing of the user's.
func (l *Launch) appendToPath(dir string) {
	const prefix = "PATH="
	suffix := string(os.PathListSeparator) + dir
	for i, entry := range slices.Backward(l.Env) { // the last one counts
		if strings.HasPrefix(entry, prefix) {
			l.Env[i] += suffix
			return
		}
	}
	if path := os.Getenv("PATH"); path != "" { // without one, the shell must keep its default
		l.Env = append(l.Env, prefix+path+suffix)
	}
}
