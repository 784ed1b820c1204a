package protocol

import (
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

// googleTestXML returns a file that has these elements in the suite A.
func googleTestXML(tests string) string {
	return `<?xml version="1.0"?><testsuites timestamp="2020-01-01T10:00:00.000" name="AllTests"><testsuite name="A">` + tests + "</testsuite></testsuites>"
}

// The real GoogleTest is run elsewhere. These are the files of other versions, and odd ones.
func TestGoogleTestFilesOutrankAnyOutput(t *testing.T) {
	const own, failure = `<testcase name="T" status="run"`, `<failure message="a.cc:3&#x0A;it&apos;s&#x0A; &quot;x&quot;"/>`
	rows := []struct {
		tests string
		code  int
		want  string
	}{
		{own + ` time="0"/>`, 0, "passed"},
		{own + `/><testcase name="U" status="notrun"/>`, 0, "passed"},
		{`<testcase value_param="name=&quot;U&quot;" classname="B" name="T" status="run"/>`, 0, "passed"},
		{own + `/>`, 23, "broken: Passed test case should have reported success but exited with code 23"},
		{own + `/>`, 1, "failed"},
		{own + `>` + failure + `<![CDATA[<failure message="inner">]]></testcase>`, 1, `failed: a.cc:3: it's "x"`},
		{own + `/><testcase name="" status="run">` + failure, 1, `failed: a.cc:3: it's "x"`},
		{own + `/><testcase name="U" status="run">` + failure, 1, "passed"},
		{
			own + ` result="skipped" timestamp="1970-01-01T00:00:00"/><testcase name="U" status="run">` + failure, 1,
			"broken: Test program stopped at another test's failure and did not run the test case",
		},
		{own + ` result="skipped"/>`, 0, "skipped: No reason specified"},
		{own + ` timestamp="1969-12-31T19:00:00"/>`, 0, "skipped"},
		{own + ` timestamp="1970-01-01T00:03:07.120"/>`, 0, "passed"},
		{`<testcase name="T" status="notrun"/>`, 0, "broken: Test program exited with code 0 but did not run the test case"},
	}
	noise := rapid.StringMatching(`(\[ RUN      \] A\.T|\[       OK \] A\.T|\[  FAILED  \] A\.T|\[  SKIPPED \] A\.T|a:1: Failure|a:1: Skipped|\n|.)*`)
	rapid.Check(t, func(t *rapid.T) {
		stdout := noise.Draw(t, "stdout")
		for _, row := range rows {
			e := Evidence{Ending: exited(row.code), Result: []byte(googleTestXML(row.tests)), Stdout: strings.NewReader(stdout)}
			got := Judge(caseOf(program(model.GoogleTest, model.Kyua), "A.T"), e)
			// Where only a verdict is wanted, the reason comes from stdout.
			if show(got) != row.want && got.Verdict.String() != row.want {
				t.Fatalf("%s:\n got %s\nwant %s", row.tests, show(got), row.want)
			}
		}
	})
}

func TestAGoogleTestFileThatIsCutShortIsNoPass(t *testing.T) {
	file := googleTestXML(`<testcase name="T" status="run"/>`)
	for size := range len(file) {
		if got := Judge(caseOf(program(model.GoogleTest, model.Kyua), "A.T"), Evidence{Result: []byte(file[:size])}); got.Verdict != model.Broken {
			t.Fatalf("%s: %s", file[:size], show(got))
		}
	}
}

// selects follows GoogleTest's rules for a filter. Names here have no slash, bracket
// or backslash, so its patterns mean what those of package path do.
func selects(flag, name string) bool {
	matchesOne := func(patterns string) (found bool) {
		for pattern := range strings.SplitSeq(patterns, ":") {
			matched, _ := path.Match(pattern, name)
			found = found || matched
		}
		return found
	}
	positive, negative, _ := strings.Cut(strings.TrimPrefix(flag, filterFlag), "-")
	return matchesOne(positive) && !matchesOne(negative)
}

func TestAFilterSelectsItsCaseAndNoOtherThatItCanAvoid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var cases []model.Case
		for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`[a&*?:-]{1,3}`), 1, 30, rapid.ID).Draw(t, "names") {
			cases = append(cases, caseOf(program(model.GoogleTest, model.Kyua), name))
		}
		excludeLookalikes(cases)
		for _, c := range cases {
			flag := BodyInvocation(c, "").Args[1]
			for _, other := range cases {
				// Only a character that a filter cannot spell may stand for another.
				unavoidable := selects(strings.NewReplacer(":", "?", "*", "?", "-", "?").Replace(other.Name), c.Name)
				if got := selects(flag, other.Name); other.Name == c.Name && !got || got && !unavoidable {
					t.Fatalf("%s, for %s: selects %s: %v", flag, c.Name, other.Name, got)
				}
			}
		}
	})
}
