package protocol

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/atf/model"
)

const (
	preamble     = listingHeader + "\n\n"
	badHeader    = "Invalid header for test case list; expecting Content-Type for application/X-atf-tp version 1, got "
	badProperty  = "Invalid property line; expecting line of the form 'name: value'"
	badForATFRun = "Invalid format for test case list: "
)

func TestListings(t *testing.T) {
	for stdout, want := range map[string]string{
		preamble + "ident: b\n\nident: B\n\nident: a-1\n":    "B a-1 b",
		preamble + "ident: a\ndescr: \n\n":                   "a",
		preamble + "ident: a\n\nident: b":                    "a",
		preamble + "ident: a\n\nident: a\n":                  "a",
		"":                                                   badHeader + "''",
		"hello\n":                                            badHeader + "'hello'",
		listingHeader + "\nident: a\n":                       "Invalid header for test case list; expecting a blank line, got 'ident: a'",
		preamble:                                             "No test cases",
		preamble + "descr: x\n":                              "Invalid test case definition; must be preceeded by the identifier",
		preamble + "ident: a\n\n\n":                          badProperty,
		preamble + "ident: a\ndescr:\n":                      badProperty,
		preamble + "ident: a\nident: b\n":                    "Unknown test case metadata property 'ident'",
		preamble + "ident: a\nX-a: 1\ndescr: x\nX-a: 1\n":    "Duplicate value for property X-a",
		preamble + "ident: a\ntimeout: x\n":                  "Invalid value for property 'timeout': Invalid time delta x",
		preamble + "ident: a\ntimeout: x\nrequire.user: y\n": "Invalid value for property 'required_user': Invalid required user value",
	} {
		if got := listed(program(model.ATF, model.Kyua), stdout); got != want {
			t.Errorf("%q:\n got %s\nwant %s", stdout, got, want)
		}
	}
}

func TestListingsForATFRun(t *testing.T) {
	for blocks, want := range map[string]string{
		"ident:\ta \ntimeout:  5\nuse.fs: yes\nhas.cleanup: YES\n": "a",
		"ident: a\ndescr: \n":    badForATFRun + "4: The value for 'descr' cannot be empty",
		"ident: a\n\nident: a\n": badForATFRun + "Duplicate test case a in test program",
		"ident: a-b\n":           badForATFRun + "3: The identifier must match ^[_A-Za-z0-9]+$; was 'a-b'",
	} {
		if got := listed(program(model.ATF, model.ATFRun), preamble+blocks); got != want {
			t.Errorf("%q:\n got %s\nwant %s", blocks, got, want)
		}
	}
}

func TestListingEndings(t *testing.T) {
	noise := model.Output{Head: []byte("noise\n")}
	for _, row := range []struct {
		dialect model.Dialect
		end     Ending
		want    string
	}{
		{model.Kyua, exited(0), "Test case list wrote to stderr"},
		{model.Kyua, exited(1), "Test program did not exit cleanly"},
		{model.Kyua, signalled(9), "Test program received signal"},
		{model.Kyua, Ending{TimedOut: true}, "Test case list timed out"},
		{model.ATFRun, exited(0), "a"},
		{model.ATFRun, exited(1), badForATFRun + "Test program returned failure exit status for test case list"},
	} {
		cases, _ := Cases(program(model.ATF, row.dialect), row.end, strings.NewReader(preamble+"ident: a\n"), noise)
		if got := namesOrReason(cases); got != row.want {
			t.Errorf("got %s, want %s", got, row.want)
		}
		if f := cases[0].ListFailure; f != nil && (cases[0].Name != model.ListingCase || f.Stderr.Size() != noise.Size()) {
			t.Errorf("%s: the case is %q with stderr %q", row.want, cases[0].Name, f.Stderr.Head)
		}
	}
}

func TestListingWithCRLF(t *testing.T) {
	stdout := strings.ReplaceAll(preamble+"ident: a\ntimeout: 5\n\nident: b\n", "\n", "\r\n")
	l := newListing(program(model.ATF, model.Kyua), strings.NewReader(stdout), true)
	if problem := l.read(Ending{}, atfKind{}.readListing); problem != "" || namesOrReason(l.cases) != "a b" {
		t.Errorf("where CRLF is native: %q, cases %q", problem, namesOrReason(l.cases))
	}
	l = newListing(program(model.ATF, model.Kyua), strings.NewReader(stdout), false)
	if problem := l.read(Ending{}, atfKind{}.readListing); !strings.HasPrefix(problem, badHeader) {
		t.Errorf("elsewhere: %q", problem)
	}
}

func TestListedPropertiesReplaceTheProgramsOwn(t *testing.T) {
	p := program(model.ATF, model.Kyua)
	p.Metadata = model.Metadata{Timeout: new(time.Second), Files: []string{"/old"}, Custom: map[string]string{"kept": "1", "a": "old"}}
	cases, warnings := Cases(p, Ending{}, strings.NewReader(preamble+`ident: a
descr: d: e
timeout: 300
has.cleanup: true
is.exclusive: true
execenv: jail
execenv.jail.params: vnet
require.arch: b a
require.machine: m
require.config: c
require.diskspace: 1k
require.files: /f
require.kmods: k
require.memory: 1.5k
require.progs: p
require.user: root
X-a: new

ident: b

ident: c
`), model.Output{})
	want := &model.Metadata{
		Description: "d: e", Timeout: new(300 * time.Second), HasCleanup: true, Exclusive: true, ExecEnv: "jail", JailParams: "vnet",
		Architectures: []string{"a", "b"}, Platforms: []string{"m"}, Configs: []string{"c"}, Files: []string{"/f"},
		KernelModules: []string{"k"}, Programs: []string{"p"}, DiskSpace: 1024, Memory: 1536, User: model.Root,
		Custom: map[string]string{"kept": "1", "a": "new"},
	}
	if diff := cmp.Diff(want, cases[0].Metadata); diff != "" || len(warnings) > 0 {
		t.Fatalf("warnings %q, metadata:\n%s", warnings, diff)
	}
	if b := cases[1].Metadata; b.Limit() != time.Second || b.Custom["a"] != "old" || b != cases[2].Metadata {
		t.Errorf("cases without properties should share the program's; got %+v", b)
	}
}

func TestListingWarnings(t *testing.T) {
	stdout := preamble + "ident: a\nrequire.gpu: 1\nuse.fs: true\n\nident: b\nrequire.gpu: 2\n\nident: a\ntimeout: 1\n\nident: c"
	cases, warnings := Cases(program(model.ATF, model.Kyua), Ending{}, strings.NewReader(stdout), model.Output{})
	want := []string{
		`p: unknown test case metadata property "require.gpu" is ignored (your own start with X-)`,
		`p: test case "a" is listed twice; the first stands`,
		`p: the listing's last line, "ident: c", has no newline and is ignored`,
	}
	if diff := cmp.Diff(want, warnings); diff != "" || namesOrReason(cases) != "a b" || cases[0].Metadata.Timeout != nil {
		t.Errorf("cases %+v, warnings:\n%s", cases, diff)
	}
}

func TestListingLimits(t *testing.T) {
	after := func(rest io.Reader) io.Reader { return io.MultiReader(strings.NewReader(preamble+"ident: a\n"), rest) }
	for want, stdout := range map[string]io.Reader{
		"Test case list is larger than 64 MiB":        repeated("y\n", 1<<62),
		"Test case list has a line longer than 1 MiB": after(repeated("x", maxLine+1)),
		"Test case has more than 10000 properties":    after(repeated("X-a: b\n", 7*(maxProperties+1))),
		"Cannot read the test case list: no disk":     after(iotest.ErrReader(errors.New("no disk"))),
	} {
		if cases, _ := Cases(program(model.ATF, model.Kyua), Ending{}, stdout, model.Output{}); namesOrReason(cases) != want {
			t.Errorf("got %s, want %s", namesOrReason(cases), want)
		}
	}

	l := newListing(program(model.ATF, model.Kyua), strings.NewReader(preamble+"ident: a\n"), false)
	l.cases = make([]model.Case, maxCases)
	if problem := l.read(Ending{}, atfKind{}.readListing); problem != "Test case list has more than 1000000 cases" {
		t.Errorf("one case too many: %q", problem)
	}
}

func TestOnlyATFProgramsHaveCleanups(t *testing.T) {
	for kind, want := range map[model.Interface]string{model.Plain: "main", model.TAP: "main", model.GoogleTest: "S.t", model.GoTest: "TestT"} {
		p := program(kind, model.Kyua)
		p.Metadata = model.Metadata{HasCleanup: true, Exclusive: true}
		cases, _ := Cases(p, Ending{}, strings.NewReader("S.\n  t\nTestT\n"), model.Output{Head: []byte("a log line")})
		if m := cases[0].Metadata; namesOrReason(cases) != want || m.HasCleanup || !m.Exclusive {
			t.Errorf("%s: got %s with %+v", kind, namesOrReason(cases), m)
		}
	}
}

// The time for each case should be the same at both sizes.
func BenchmarkCases(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		var stdout strings.Builder
		stdout.WriteString(preamble)
		for i := range count {
			fmt.Fprintf(&stdout, "ident: case_%d\ndescr: Case %d\ntimeout: 10\n\n", i, i)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if cases, _ := Cases(program(model.ATF, model.Kyua), Ending{}, strings.NewReader(stdout.String()), model.Output{}); len(cases) != count {
					b.Fatal(namesOrReason(cases[:1]))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/case")
		})
	}
}
