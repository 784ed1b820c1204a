package protocol

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

func TestInvocations(t *testing.T) {
	const inside, vars = " | " + insideRunnerEnv, " | TEST_ENV_a=1=2 TEST_ENV_a-b=x"
	for _, row := range []struct {
		kind                model.Interface
		dialect             model.Dialect
		name                string
		list, body, cleanup string
	}{
		{model.ATF, model.Kyua, "c", "-va=1=2 -va-b=x -l" + inside, "-va=1=2 -va-b=x -rR c" + inside, "-va=1=2 -va-b=x c:cleanup" + inside},
		{model.ATF, model.ATFRun, "c", "-l -sD -va=1=2 -va-b=x" + inside, "-rR -sD -va=1=2 -va-b=x c:body" + inside, "-rR -sD -va=1=2 -va-b=x c:cleanup" + inside},
		{kind: model.Plain, name: "main", body: vars},
		{kind: model.TAP, name: "main", body: vars},
		{kind: model.GoTest, name: "TestA", list: "-test.v=test2json -test.list=^(Test|Fuzz|Example)" + vars, body: "-test.v=test2json -test.run=^TestA$" + vars},
		{
			kind: model.GoogleTest, name: "S/a::b*.T",
			list: "--gtest_color=no --gtest_list_tests" + vars,
			body: "--gtest_color=no --gtest_filter=S/a??b?.T --gtest_output=xml:R" + vars + " TEST_PREMATURE_EXIT_FILE=R.running",
		},
	} {
		p := program(row.kind, row.dialect)
		p.Path, p.Variables = filepath.Join("D", "p"), map[string]string{"a-b": "x", "a": "1=2"}
		check := func(step string, i Invocation, want string) {
			if got := strings.Join(i.Args, " ") + " | " + strings.Join(i.Env, " "); want != "" && got != want {
				t.Errorf("%s %s:\n got %s\nwant %s", row.kind, step, got, want)
			}
		}
		list, needed := ListInvocation(p)
		if needed != (row.list != "") {
			t.Errorf("%s: needs a listing: %v", row.kind, needed)
		}
		check("list", list, row.list)
		check("body", BodyInvocation(caseOf(p, row.name), "R"), row.body)
		check("cleanup", CleanupInvocation(caseOf(p, row.name), "R"), row.cleanup)
	}
}

func TestCleanupLimit(t *testing.T) {
	for dialect, want := range map[model.Dialect]time.Duration{model.Kyua: time.Minute, model.ATFRun: time.Second} {
		p := program(model.ATF, dialect)
		p.Metadata.Timeout = new(time.Second)
		if got := CleanupLimit(caseOf(p, "c")); got != want {
			t.Errorf("dialect %d: got %v, want %v", dialect, got, want)
		}
	}
}
