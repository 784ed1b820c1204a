package atf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A Case is one test. Only Name and Body are needed.
type Case struct {
	// Name is unique in the program, and has no colon or white space.
	Name        string
	Description string
	// Timeout limits the body, in whole seconds rounded up. If it is 0 the suite's
	// timeout applies, or 300 seconds if the suite sets none. See also [NoTimeout].
	Timeout time.Duration
	// Exclusive keeps other cases from running at the same time. kyua 0.13 refuses it;
	// for that version, set is_exclusive in the Kyuafile instead.
	Exclusive bool
	// Requires is checked by the runner, which skips the case if it is not met.
	Requires Requirements
	// Custom holds properties of your own, which reports show.
	Custom map[string]string

	// Body passes by returning with no failure.
	Body func(t *T)
	// Cleanup runs after the body however that ended, even by a crash or a
	// timeout. It is a new process in the same directory, so files are all that
	// the two share. If it fails, the case is broken.
	Cleanup func(t *T)
}

// NoTimeout as a [Case.Timeout] lets the body run for as long as it likes.
// kyua 0.13 does not know it, and times the case out.
const NoTimeout time.Duration = -1

// Requirements say what a case cannot run without. No item may hold a space,
// which is the protocol's separator.
type Requirements struct {
	// Architectures and Platforms list the acceptable ones, by the system's own
	// names ("x86_64"), which are not Go's.
	Architectures, Platforms []string
	// Vars are configuration variables that must be defined.
	Vars []string
	// Files are absolute paths that must exist.
	Files []string
	// Programs are absolute paths, or names to be found in PATH.
	Programs []string
	// KernelModules must be loaded, on FreeBSD. kyua 0.13 refuses the property.
	KernelModules []string
	// Memory is physical memory, in bytes.
	Memory uint64
	// DiskSpace is free space for the work directory, in bytes. kyua 0.13
	// refuses the property.
	DiskSpace uint64
	User      User
}

// A User is a kind of account.
type User uint8

// The kinds of account that a case can require. The zero User is any.
const (
	Root User = iota + 1
	Unprivileged
)

// protocolName returns the value of require.user.
func (u User) protocolName() string {
	return [...]string{Root: "root", Unprivileged: "unprivileged"}[u]
}

// listing returns the output of -l.
func listing(cases []Case) string {
	var out strings.Builder
	out.WriteString("Content-Type: application/X-atf-tp; version=\"1\"\n")
	for _, c := range cases {
		out.WriteString("\n")
		for _, p := range c.properties() {
			if value := oneLine(p.value); value != "" {
				out.WriteString(p.name + ": " + value + "\n")
			}
		}
	}
	return out.String()
}

type property struct{ name, value string }

// properties returns the case's metadata, with "" for what is not set.
func (c *Case) properties() []property {
	all := []property{
		{"ident", c.Name},
		{"descr", c.Description},
		{"timeout", seconds(c.Timeout)},
		{"has.cleanup", trueOrUnset(c.Cleanup != nil)},
		{"is.exclusive", trueOrUnset(c.Exclusive)},
		{"require.memory", sizeOrUnset(c.Requires.Memory)},
		{"require.diskspace", sizeOrUnset(c.Requires.DiskSpace)},
		{"require.user", c.Requires.User.protocolName()},
	}
	for _, list := range c.Requires.lists() {
		all = append(all, property{list.name, strings.Join(list.items, " ")})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Custom)) {
		all = append(all, property{"X-" + name, c.Custom[name]})
	}
	return all
}

type listProperty struct {
	name  string
	items []string
}

func (r *Requirements) lists() []listProperty {
	return []listProperty{
		{"require.arch", r.Architectures},
		{"require.machine", r.Platforms},
		{"require.config", r.Vars},
		{"require.files", r.Files},
		{"require.progs", r.Programs},
		{"require.kmods", r.KernelModules},
	}
}

func seconds(timeout time.Duration) string {
	switch {
	case timeout == 0:
		return ""
	case timeout < 0:
		return "0"
	}
	return strconv.FormatInt(int64((timeout-1)/time.Second+1), 10)
}

func trueOrUnset(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func sizeOrUnset(size uint64) string {
	if size == 0 {
		return ""
	}
	return strconv.FormatUint(size, 10)
}

// oneLine joins the lines of text, because in the protocol a newline ends a value.
func oneLine(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}

// validate refuses cases that a runner would misread.
func validate(cases []Case) error {
	if len(cases) == 0 {
		return errors.New("atf.Main was given no cases")
	}
	seen := make(map[string]bool, len(cases))
	for _, c := range cases {
		err := c.validate()
		if seen[c.Name] {
			err = cmp.Or(err, errors.New("another case has that name"))
		}
		if err != nil {
			return fmt.Errorf("case %q: %w", c.Name, err)
		}
		seen[c.Name] = true
	}
	return nil
}

func (c *Case) validate() error {
	switch user := c.Requires.User; {
	case !isName(c.Name) || c.Name[0] == '-':
		return errors.New("want a name with no colon or white space that does not start with a hyphen")
	case c.Body == nil:
		return errors.New("it has no Body")
	case user > Unprivileged:
		return fmt.Errorf("user %d: want atf.Root or atf.Unprivileged", user)
	}
	for name := range c.Custom {
		if !isName(name) {
			return fmt.Errorf("custom property %q: want a name with no colon or white space", name)
		}
	}
	for _, list := range c.Requires.lists() {
		if i := slices.IndexFunc(list.items, func(item string) bool { return !isWord(item) }); i >= 0 {
			return fmt.Errorf("%s %q: the protocol cannot carry white space here; check for it in the body and call Skip", list.name, list.items[i])
		}
	}
	return nil
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

func isName(text string) bool { return isWord(text) && !strings.Contains(text, ":") }
