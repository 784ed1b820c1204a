package proclist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// matchTimeout bounds the time that a Matcher waits for an answer.
const matchTimeout = time.Second

// selectedShell links to the shell that macOS's /bin/sh replaces itself with,
// keeping its arguments. No other system has it.
const selectedShell = "/private/var/select/sh"

// A Matcher recognises the processes that were started by a given command. It
// is safe for concurrent use.
type Matcher struct {
	program string // absolute
	args    []string
	// anyArgs says that only the executable is compared.
	anyArgs bool
	search  string // the PATH on which env finds an interpreter
	shell   string // selectedShell, but in tests

	// stuck counts comparisons that overran matchTimeout and have not returned.
	stuck atomic.Int32
}

// NewMatcher returns a Matcher for the command argv. Its first word is a path,
// or a name to look up in PATH. A path need not exist until there is something
// to match, so it may name a program that is yet to be built.
func NewMatcher(argv []string) (*Matcher, error) {
	if len(argv) == 0 || argv[0] == "" {
		return nil, errors.New("the command to match is empty")
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		if isBare(argv[0]) {
			return nil, fmt.Errorf("the command to match: %w (give the program's path)", err)
		}
		program = argv[0]
	}
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	return &Matcher{program: program, args: slices.Clone(argv[1:]), search: os.Getenv("PATH"), shell: selectedShell}, nil
}

// NewExecutableMatcher returns a Matcher for every process that the kernel says runs
// program, whatever its arguments and its title. That suits a daemon which rewrites
// them. The program is found as by [NewMatcher], and links to it are the same file.
// A script is refused, since the kernel runs its interpreter.
func NewExecutableMatcher(program string) (*Matcher, error) {
	m, err := NewMatcher([]string{program})
	if err != nil {
		return nil, err
	}
	if readShebang(m.program) != "" {
		return nil, fmt.Errorf("%s is a script, so it is no process's executable (give its whole command, or the program that it starts)", program)
	}
	m.anyArgs = true
	return m, nil
}

// Match reports whether the process is running the Matcher's command:
//
//   - its arguments are the same, word for word;
//   - its first word has the program's name, in any directory;
//   - the kernel says that it runs that very file, whatever it calls itself.
//
// A script matches while it runs under the interpreter of its #! line, named
// there directly, by "env NAME" or by "env -S".
//
// A Matcher from [NewExecutableMatcher] asks only the kernel.
//
// A process that cannot be read does not match. Reading another process's memory
// can hang, so Match gives up after a second, and matches nothing more until that
// read returns. Any number of stuck processes thus delay the caller by one second
// in all.
func (m *Matcher) Match(id ID) bool {
	return m.withTimeout(func() bool { return m.match(id) })
}

func (m *Matcher) withTimeout(compare func() bool) bool {
	if m.stuck.Load() > 0 {
		return false
	}
	answer := make(chan bool, 1)
	go func() { answer <- compare() }()
	select {
	case matched := <-answer:
		return matched
	case <-time.After(matchTimeout):
		m.stuck.Add(1)
		go func() {
			<-answer
			m.stuck.Add(-1)
		}()
		return false
	}
}

func (m *Matcher) match(id ID) bool {
	if m.anyArgs {
		running, err := executableOf(id)
		return err == nil && isSameFile(m.program, running)
	}
	words, err := id.Argv()
	lead := len(words) - len(m.args)
	if err != nil || lead < 1 || !slices.Equal(words[lead:], m.args) {
		return false
	}
	running, err := executableOf(id)
	if err != nil {
		return false
	}
	c := candidate{pid: id.PID, running: running, search: m.search, shell: m.shell}
	return c.runs(m.program, words[:lead], maxInterpreters)
}

func executableOf(id ID) (fs.FileInfo, error) {
	path, err := id.Exe()
	if err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// maxInterpreters bounds a chain of scripts that interpret scripts.
const maxInterpreters = 4

// candidate is a process whose last arguments are the expected ones.
type candidate struct {
	pid     int
	running fs.FileInfo
	search  string
	shell   string
}

// runs reports whether starting program would give the process its executable
// and words as the start of its argv.
func (c candidate) runs(program string, words []string, depth int) bool {
	file, err := os.Stat(program)
	if err != nil || !file.Mode().IsRegular() || len(words) == 0 {
		return false
	}
	last := len(words) - 1
	if os.SameFile(file, c.running) || isSameFile(c.shell, c.running) && isSameFile("/bin/sh", file) {
		return last == 0 && sameName(words[0], program)
	}
	// Only its path tells which script an interpreter is reading.
	if depth == 0 || !c.resolvesTo(words[last], file) {
		return false
	}
	for _, command := range interpreters(readShebang(program)) {
		lead := last - len(command.args)
		if lead > 0 && slices.Equal(words[lead:last], command.args) && c.runs(command.locate(c.search), words[:lead], depth-1) {
			return true
		}
	}
	return false
}

// resolvesTo reports whether path, as the process would read it, is file.
func (c candidate) resolvesTo(path string, file fs.FileInfo) bool {
	if !filepath.IsAbs(path) {
		dir, err := workDir(c.pid)
		if err != nil {
			return false
		}
		path = dir + string(filepath.Separator) + path // Join would fold ".." across links
	}
	return isSameFile(path, file)
}

func isSameFile(path string, file fs.FileInfo) bool {
	named, err := os.Stat(path)
	return err == nil && os.SameFile(named, file)
}

func isBare(name string) bool { return filepath.Base(name) == name }

// sameName tells apart the names of one file that is many programs, as busybox is.
func sameName(word, program string) bool {
	return programName(filepath.Base(word)) == programName(filepath.Base(program))
}

func programName(base string) string {
	if filepath.Separator == '\\' {
		return strings.TrimSuffix(strings.ToLower(base), ".exe")
	}
	return base
}
