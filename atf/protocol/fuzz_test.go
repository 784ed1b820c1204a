package protocol

import (
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func FuzzListing(f *testing.F) {
	f.Add(preamble + "ident: a\ndescr: x\ntimeout: 5\nX-a: b\n\nident: b\nrequire.memory: 1g\nrequire.progs: /a b\n")
	f.Add("A.  # TypeParam = int\n  T/0  # GetParam() = 1\nTestA\n")
	f.Fuzz(func(t *testing.T, stdout string) {
		for _, p := range []*model.Program{
			program(model.ATF, model.Kyua), program(model.ATF, model.ATFRun), program(model.GoogleTest, model.Kyua), program(model.GoTest, model.Kyua),
		} {
			cases, warnings := Cases(p, Ending{}, strings.NewReader(stdout), model.Output{})
			if len(cases) == 0 || len(warnings) > maxListed+1 {
				t.Fatalf("%d cases and %d warnings", len(cases), len(warnings))
			}
			for i, c := range cases {
				if c.Name == "" || c.Metadata == nil || i > 0 && cases[i-1].Name >= c.Name {
					t.Fatalf("case %d of %q is %+v", i, namesOrReason(cases), c)
				}
				if c.ListFailure != nil && (len(cases) > 1 || c.ListFailure.Reason == "") {
					t.Fatalf("a failure %q among %d cases", c.ListFailure.Reason, len(cases))
				}
			}
		}
	})
}

func FuzzResult(f *testing.F) {
	// kyua aborts on the last.
	for _, result := range []string{"passed\n", "skipped: r\r\n", "expected_signal(9): r\n", "expected_exit:\n"} {
		f.Add(result, uint8(0), uint8(0), false)
	}
	f.Fuzz(func(t *testing.T, result string, code, signal uint8, crlf bool) {
		end := Ending{Exit: model.Exit{Code: int(code), Signal: int(signal)}}
		for _, dialect := range []model.Dialect{model.Kyua, model.ATFRun} {
			got := judgeATF(dialect, Evidence{Ending: end, Result: []byte(result)}, crlf)
			checkOutcome(t, got)
			if got.Verdict == model.Passed && (!exitedWith(end.Exit, 0) || !saysPassed(dialect, result)) {
				t.Fatal("passed")
			}
		}
	})
}

func saysPassed(dialect model.Dialect, result string) bool {
	if dialect == model.ATFRun { // it takes an empty reason, and drops an unfinished line
		return strings.TrimRight(result[:strings.LastIndexByte(result, '\n')], "(): \t\r") == "passed"
	}
	return strings.TrimRight(result, "\r\n") == "passed"
}

func FuzzStdout(f *testing.F) {
	f.Add("1..2\n    not ok\nnot ok 1 # TODO\n  ---\n  ...\nok\nBail out! x\n1..0 # SKIP", uint8(0))
	f.Add("[ RUN      ] T\na:1: Failure\nx\n[  FAILED  ] T\na: Skipped\n[  SKIPPED ] T\n[       OK ] T\n", uint8(1))
	f.Add("=== RUN   T/a\n    a.go:1: x\n--- FAIL: T (0s)\n    --- FAIL: T/a (0s)\n--- SKIP: T (", uint8(1))
	f.Add("x\x16=== RUN   T\n    a.go:1: \n        more\n    a.go:2: y\n\x16--- FAIL: T (0s)\n\x16FAIL\n", uint8(1))
	f.Add("TAP version 14\r1..2\nok 2\n  ---\n    bail out!\n  ...\nok 1\n", uint8(0))
	f.Fuzz(func(t *testing.T, stdout string, code uint8) {
		for _, kind := range []model.Interface{model.TAP, model.GoogleTest, model.GoTest} {
			got := Judge(caseOf(program(kind, model.Kyua), "T"), Evidence{Ending: exited(int(code)), Stdout: strings.NewReader(stdout)})
			checkOutcome(t, got)
			if got.Verdict == model.Passed && code != 0 {
				t.Fatalf("%s passed with exit code %d", kind, code)
			}
		}
	})
}

func FuzzGoogleTestXML(f *testing.F) {
	f.Add(googleTestXML(`<testcase name="T" status="run"><failure message="a:1&#x0A;&lt;"><![CDATA[<]]></failure></testcase>`), uint8(1))
	f.Add(googleTestXML(`<testcase name="T" status="run" result="skipped" timestamp="1970-01-01T00:00:00"><skipped message="x"/>`), uint8(0))
	f.Fuzz(func(t *testing.T, file string, code uint8) {
		p := program(model.GoogleTest, model.Kyua)
		e := Evidence{Ending: exited(int(code)), Result: []byte(file)}
		got, warnings := JudgeWithWarnings(caseOf(p, "A.T"), e)
		checkOutcome(t, got)
		if got.Verdict.Good() && code != 0 && len(warnings) == 0 {
			t.Fatalf("%s with exit code %d", show(got), code)
		}
		lister := NewLister(p)
		lister.Read(e)
		if cases, _ := lister.Cases(); !lister.Done() || len(cases) == 0 {
			t.Fatalf("%d cases", len(cases))
		}
	})
}

func checkOutcome(t *testing.T, o model.Outcome) {
	t.Helper()
	switch {
	case o.Verdict != model.ExpectedFailure && (o.Reason == "") != (o.Verdict == model.Passed),
		(o.Verdict == model.ExpectedFailure) != (o.Expectation != model.NoExpectation),
		strings.Contains(o.Reason, "\n"),
		len(o.Details) > maxListed+2:
		t.Fatalf("outcome %+v", o)
	}
}
