package model

import "github.com/atfrun/atfrun/atf/internal/enum"

// A Program is a test program as a suite registers it.
type Program struct {
	// ID is the program's path from the top of the suite, with forward slashes.
	ID string
	// Path is the absolute path of the file to run.
	Path string
	// Suite names the test suite, which picks the configuration variables.
	Suite     string
	Interface Interface
	Dialect   Dialect
	// Metadata holds the defaults for each of the program's cases.
	Metadata Metadata
	// Variables are the configuration variables that the program is given.
	// They may hold secrets, so they are never stored.
	Variables map[string]string

	// Dir is the absolute directory to start in. If it is empty, a case starts in its own
	// empty work directory. HOME and TMPDIR name the work directory either way.
	Dir string
	// Args are given to the program beside those that its Interface calls for.
	Args []string
	// Env holds NAME=VALUE entries, which outrank the runner's own, and Unset the names of
	// variables that are not to be inherited. Like Variables, they are never stored.
	Env, Unset []string
	// Attach holds globs of the files to store with a bad result.
	Attach []string

	Sharing Sharing
	// CTest is nil unless the program is a test of a CMake build.
	CTest *CTest

	// Package is nil unless the program is the tests of a Go package. Its Path is then
	// empty until the runner has built it.
	Package *GoPackage
}

// A GoPackage is a package whose tests the go command builds.
type GoPackage struct {
	ImportPath string
	// SourceDir is the absolute directory of its source. The tests start there too, unless
	// the program's Dir has been changed.
	SourceDir string
	// Args and Env are what "go test" would give its tests. The program's own outrank them.
	Args, Env []string
	// NoTests says that it compiles, but has no test files.
	NoTests bool
	// Failure is what the go command said if it could not find or build the package.
	Failure string
}

// A Case is the unit that is scheduled, timed and judged.
type Case struct {
	Program *Program
	Name    string
	// Metadata is the program's, with the listing's properties applied.
	// Cases may share one value, so it must not be changed.
	Metadata *Metadata
	// ListFailure is set on the one case, named [ListingCase], that stands for
	// a program whose cases could not be listed. It is reported and never run.
	ListFailure *ListFailure
	// Flag is empty unless the listing showed that the usual flag cannot run this
	// case, as when its name would select other cases too. It then replaces that flag.
	Flag string
}

// ID returns the name that filters and reports know the case by.
func (c Case) ID() CaseID { return CaseID{Program: c.Program.ID, Name: c.Name} }

// Names of the cases that a program does not declare itself.
const (
	// MainCase is the only case of a plain or TAP program.
	MainCase = "main"
	// ListingCase stands for a program that could not be listed.
	ListingCase = "__test_cases_list__"
)

// A ListFailure says why a program's cases are unknown.
type ListFailure struct {
	Reason string
	Stderr Output
}

// An Interface is the protocol that a test program speaks.
type Interface uint8

// The kinds of test program.
const (
	ATF Interface = iota
	Plain
	TAP
	GoogleTest
	GoTest
)

var interfaceNames = []string{"atf", "plain", "tap", "googletest", "gotest"}

// Interfaces returns every kind of test program that this version can run.
func Interfaces() []Interface {
	all := make([]Interface, len(interfaceNames))
	for i := range all {
		all[i] = Interface(i)
	}
	return all
}

// String returns the name under which the value is shown and stored.
func (i Interface) String() string { return enum.Name(interfaceNames, i) }

// MarshalText implements [encoding.TextMarshaler].
func (i Interface) MarshalText() ([]byte, error) { return enum.Marshal(interfaceNames, i) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *Interface) UnmarshalText(text []byte) error {
	return enum.Parse(i, "interface", interfaceNames, text)
}

// A Dialect says whether kyua's or atf-run's rules apply to a program. They differ
// over cleanups and listings, for example.
type Dialect uint8

const (
	// Kyua is the dialect of programs from a Kyuafile or the command line.
	Kyua Dialect = iota
	// ATFRun is the dialect of programs from an Atffile.
	ATFRun
)
