package shell

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

var (
	//go:embed library.sh
	coreSource string
	//go:embed rare.sh
	rareSource string
)

// The library is passed to the shell in the environment. That needs no file, so
// atf-sh can replace itself with the shell, and it keeps hang reports and ps
// readable.
const (
	coreVariable = "__atf_sh"
	rareVariable = "__atf_sh_rare"
	bootstrap    = `eval "$` + coreVariable + `"`
)

// compact drops whole-line comments, empty lines and indentation.
func compact(source string) string {
	var out strings.Builder
	for line := range strings.Lines(source) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && line[0] != '#' {
			out.WriteString(line)
		}
	}
	return out.String()
}

// A checkCommand is how the library runs atf-check.
type checkCommand struct {
	argv []string
	// path is a file that does the same as argv, if there is one. Scripts see
	// it as $Atf_Check.
	path string
}

func checkCommandAt(path string) checkCommand { return checkCommand{argv: []string{path}, path: path} }

func (c checkCommand) definitions() string {
	// Go starts a tenth faster if it has one processor to manage. The library
	// asks for that unless the test has a GOMAXPROCS of its own.
	caller := hostshell.Verbatim + hostshell.CallerVariable
	plain, lean := caller+"=1 ", caller+"="+hostshell.Lean+" GOMAXPROCS=1 "
	if dir := os.Getenv("ATF_LIBEXECDIR"); dir != "" {
		c, plain, lean = checkCommandAt(filepath.Join(dir, "atf-check")), hostshell.Verbatim, hostshell.Verbatim
	}
	return shellFunction("__atf_check", plain, c.argv) + shellFunction("__atf_lean_check", lean, c.argv) +
		"Atf_Check=" + quote(filepath.ToSlash(cmp.Or(c.path, "__atf_check"))) + "\n__atf_own_check=$Atf_Check\n"
}

// launchWithLibrary returns the launch of an atf-sh script under sh.
func launchWithLibrary(sh hostshell.Shell, check checkCommand, script string) Launch {
	core := "__atf_rare_code=$" + rareVariable + "\nunset " + coreVariable + " " + rareVariable + "\n" +
		check.definitions() +
		shellGlobal(hostshell.Default()) +
		compact(coreSource) +
		`. "$__atf_program"` + "\n" + `main "$@"`
	launch := launchUnderShell(sh, "-c", bootstrap, filepath.ToSlash(script))
	launch.Env = append(launch.Env, coreVariable+"="+core, rareVariable+"="+compact(rareSource)+libraryAdditions(sh))
	launch.Interpreter = "built-in atf-sh under " + launch.Interpreter
	return launch
}

// shellGlobal sets $Atf_Shell, which must be a single word.
func shellGlobal(sh hostshell.Shell) string {
	if len(sh.Argv) > 1 {
		return shellFunction("__atf_shell", "", sh.Argv) + "Atf_Shell=__atf_shell\n"
	}
	return "Atf_Shell=" + quote(filepath.ToSlash(sh.Argv[0])) + "\n"
}

// shellFunction defines a shell function that runs argv with further arguments.
func shellFunction(name, assignments string, argv []string) string {
	code := name + "() { " + assignments
	for _, word := range argv {
		code += quote(filepath.ToSlash(word)) + " "
	}
	return code + `"$@"; }` + "\n"
}

// quote quotes a word for the shell. It uses no backslash, because the embedded
// shell keeps one in an assignment.
func quote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}
