package protocol

import (
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

func judgeAsCTest(test model.CTest, stdout io.Reader) (model.Outcome, []string) {
	c := model.Case{Program: &model.Program{Interface: model.Plain, CTest: &test}, Name: model.MainCase}
	return JudgeWithWarnings(c, Evidence{Stdout: stdout})
}

func TestCMakeRegexpsAreNotGos(t *testing.T) {
	for _, test := range []struct {
		expression, output string
		matches, malformed bool
	}{
		{expression: "a{2}", output: "a{2}", matches: true},
		{expression: "a{2}", output: "aa"},
		{expression: `\d`, output: "d", matches: true},
		{expression: `\d`, output: "1"},
		{expression: `[\]`, output: `\`, matches: true},
		{expression: "[[:alpha:]]", output: "a"},
		{expression: "[a-c-e]", output: "d", matches: true},
		{expression: "a.b", output: "a\nb", matches: true},
		{expression: "^b", output: "a\nb"},
		{expression: "a$", output: "a"},
		{expression: "^é+x", output: "ééx"},
		{expression: "^$", matches: true},
		{expression: "(?i)a", output: "a", malformed: true},
		{expression: "a*?", output: "a", malformed: true},
		{expression: "(a|)+", output: "a", malformed: true},
		{expression: "[b-a]", output: "a", malformed: true},
		{expression: strings.Repeat("(", 1<<20), malformed: true},
	} {
		outcome, warnings := judgeAsCTest(model.CTest{Pass: []string{test.expression}}, strings.NewReader(test.output))
		if outcome.Verdict.Good() != test.matches || len(warnings) > 0 != test.malformed {
			t.Errorf("%.20q on %q: %v, with %d warnings", test.expression, test.output, outcome.Verdict, len(warnings))
		}
	}
}

func TestCTestOutputThatCannotBeReadNeverPasses(t *testing.T) {
	failing := iotest.ErrReader(errors.New("disk on fire"))
	seekable := struct {
		io.Reader
		io.Seeker
	}{failing, strings.NewReader("")}
	for _, stdout := range []io.Reader{failing, seekable} {
		if outcome, _ := judgeAsCTest(model.CTest{Fail: []string{"no"}}, stdout); outcome.Verdict != model.Broken {
			t.Errorf("got %+v", outcome)
		}
	}
}

func TestACrashOnWindowsIsNotTheFailureThatWillFailMeans(t *testing.T) {
	c := model.Case{Program: &model.Program{Interface: model.Plain, CTest: &model.CTest{WillFail: true}}}
	accessViolation := uint32(0xC0000005)
	if outcome := Judge(c, Evidence{Ending: exited(int(accessViolation))}); outcome.Verdict != model.Broken {
		t.Errorf("got %+v", outcome)
	}
}

// asCTestSees does to a whole text what cTestText does to a stream.
func asCTestSees(output string) string {
	text := regexp.MustCompile("\r*[\n\x00]").ReplaceAllString(output, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// checkQuotedMatches holds that a text with each byte quoted matches itself, and nothing longer.
func checkQuotedMatches(t interface{ Fatalf(string, ...any) }, output string) {
	var quoted []byte
	for _, b := range []byte(asCTestSees(output)) {
		quoted = append(quoted, '\\', b)
	}
	test := model.CTest{Pass: []string{"^" + string(quoted) + "$"}}
	if outcome, warnings := judgeAsCTest(test, iotest.OneByteReader(strings.NewReader(output))); !outcome.Verdict.Good() {
		t.Fatalf("%q: %+v %q", output, outcome, warnings)
	}
	if outcome, _ := judgeAsCTest(test, strings.NewReader("x"+output)); outcome.Verdict.Good() {
		t.Fatalf("%q matches with more before it", output)
	}
}

func TestAnyOutputMatchesItselfQuoted(t *testing.T) {
	bytes := rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\r\r\n\x00"))))
	rapid.Check(t, func(t *rapid.T) { checkQuotedMatches(t, string(bytes.Draw(t, "output"))) })
}

func FuzzCMakeRegexp(f *testing.F) {
	f.Add(`^(a|[^]b-d-f])+\.$`, "a\r\n\x00\xff")
	f.Add("(a*)*[", "\r")
	f.Fuzz(func(t *testing.T, expression, output string) {
		if len(expression)+len(output) > 400 {
			return
		}
		checkQuotedMatches(t, output)
		if _, err := compileCMakeRegexp(expression); err != nil {
			if _, isGos := errors.AsType[*syntax.Error](err); isGos {
				t.Fatalf("%q is translated into what Go refuses: %v", expression, err)
			}
		}
		passes, _ := judgeAsCTest(model.CTest{Pass: []string{expression}}, strings.NewReader(output))
		fails, _ := judgeAsCTest(model.CTest{Fail: []string{expression}}, strings.NewReader(output))
		if passes.Verdict == fails.Verdict {
			t.Fatalf("%q on %q is %v both ways", expression, output, passes.Verdict)
		}
	})
}
