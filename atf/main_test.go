package atf_test

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/atfrun/atfrun/atf"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// programs are the test programs that the test binary can be.
func programs() map[string][]atf.Case {
	nothing := func(*atf.T) {}
	all := map[string][]atf.Case{
		"metadata": {
			{Name: "bare", Body: nothing},
			{Name: "endless", Timeout: atf.NoTimeout, Body: nothing},
			{
				Name: "full", Description: "two\nlines", Timeout: 1100 * time.Millisecond, Exclusive: true,
				Custom: map[string]string{"owner": "storage"}, Body: nothing, Cleanup: nothing,
				Requires: atf.Requirements{
					Architectures: []string{"a", "b"}, Platforms: []string{"p"}, Vars: []string{"v"}, Files: []string{"/f"},
					Programs: []string{"sh"}, KernelModules: []string{"k"}, Memory: 5 << 30, DiskSpace: 7, User: atf.Root,
				},
			},
		},
		"parts": {
			{Name: "src", Body: func(t *atf.T) { t.Skip(t.SrcDir()) }},
			{Name: "tidy", Body: nothing, Cleanup: func(t *atf.T) { t.Log("tidied", t.Var("key")) }},
			{Name: "expects", Body: nothing, Cleanup: func(t *atf.T) { t.ExpectFail("r") }},
		},
		"none":    {},
		"twice":   {{Name: "a", Body: nothing}, {Name: "a", Body: nothing}},
		"colon":   {{Name: "a:b", Body: nothing}},
		"unnamed": {{Body: nothing}},
		"no body": {{Name: "a"}},
		"space":   {{Name: "a", Body: nothing, Requires: atf.Requirements{Files: []string{"/a b"}}}},
	}
	for _, b := range bodies() {
		all["bodies"] = append(all["bodies"], atf.Case{Name: b.name, Body: b.run})
	}
	return all
}

func TestListing(t *testing.T) {
	p := &model.Program{}
	list, _ := protocol.ListInvocation(p)
	r := invoke(t, "metadata", t.TempDir(), list)
	cases, warnings := protocol.Cases(p, protocol.Ending{Exit: r.exit}, strings.NewReader(r.stdout), model.Output{Head: []byte(r.stderr)})
	got := map[string]*model.Metadata{}
	for _, c := range cases {
		got[c.Name] = c.Metadata
	}
	want := map[string]*model.Metadata{
		"bare":    {},
		"endless": {Timeout: new(time.Duration(0))},
		"full": {
			Description: "two lines", Timeout: new(2 * time.Second), Exclusive: true, HasCleanup: true,
			Custom:        map[string]string{"owner": "storage"},
			Architectures: []string{"a", "b"}, Platforms: []string{"p"}, Configs: []string{"v"}, Files: []string{"/f"},
			Programs: []string{"sh"}, KernelModules: []string{"k"}, Memory: 5 << 30, DiskSpace: 7, User: model.Root,
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || len(warnings) > 0 {
		t.Errorf("warnings %q, stderr %q:\n%s", warnings, r.stderr, diff)
	}
}

func TestCommandLine(t *testing.T) {
	own, other := filepath.Dir(as("").Path), t.TempDir()
	for _, row := range []struct {
		role           string
		args           []string
		code           int
		stdout, stderr string
	}{
		{"parts", []string{"src"}, 0, "skipped: " + own + "\n", "WARNING: no runner"},
		{"parts", []string{"-s", other, "--", "src:body"}, 0, "skipped: " + other + "\n", ""},
		{"parts", []string{"-v", "key=1", "-vkey=2", "tidy:cleanup"}, 0, "tidied 2\n", ""},
		{"parts", []string{"tidy:cleanup"}, 1, "", `"key" is not defined`},
		{"parts", []string{"expects:cleanup"}, 1, "", "a cleanup cannot have expectations"},
		{"parts", []string{"src:cleanup"}, 0, "", ""},
		{"parts", []string{"-r" + other, "tidy"}, 128, "", `cannot record the result "passed"`},
		{"parts", []string{"-h"}, 0, "set a configuration variable\n", ""},
		{"parts", nil, 1, "", "ERROR: name a test case"},
		{"parts", []string{"other"}, 1, "", `unknown test case "other"`},
		{"parts", []string{"src:head"}, 1, "", `unknown test case part "head"`},
		{"parts", []string{"src", "tidy"}, 1, "", "name one test case"},
		{"parts", []string{"-l", "src"}, 1, "", "-l takes no test case name"},
		{"parts", []string{"-x"}, 1, "", "unknown option -x"},
		{"parts", []string{"-r"}, 1, "", "option -r needs a value"},
		{"parts", []string{"-vkey", "src"}, 1, "", "want NAME=VALUE"},
		{"none", []string{"-l"}, 1, "", "no cases"},
		{"twice", []string{"-l"}, 1, "", `case "a": another case has that name`},
		{"colon", []string{"-l"}, 1, "", `case "a:b": want a name`},
		{"unnamed", []string{"-l"}, 1, "", `case "": want a name`},
		{"no body", []string{"-l"}, 1, "", "it has no Body"},
		{"space", []string{"-l"}, 1, "", `require.files "/a b"`},
	} {
		r := invoke(t, row.role, other, protocol.Invocation{Args: row.args, Env: []string{"__RUNNING_INSIDE_ATF_RUN="}})
		if r.exit.Code != row.code || !strings.HasSuffix(r.stdout, row.stdout) || row.stdout == "" && r.stdout != "" || !strings.Contains(r.stderr, row.stderr) {
			t.Errorf("%s %q: got %+v", row.role, row.args, r)
		}
	}
}

func TestARelativeResultFileSurvivesChdir(t *testing.T) {
	dir := t.TempDir()
	invoke(t, "bodies", dir, protocol.Invocation{Args: []string{"-rresult", "-s" + t.TempDir(), "chdir"}})
	if result, err := os.ReadFile(filepath.Join(dir, "result")); !strings.HasSuffix(string(result), "moved\n") {
		t.Errorf("got %q, %v", result, err)
	}
}

func TestOnlyTheStandardLibraryIsImported(t *testing.T) {
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		pkg, err := build.ImportDir(dirs[0], 0)
		if err != nil {
			t.Skip("the source is not here:", err)
		}
		for _, path := range pkg.Imports {
			if own, ok := strings.CutPrefix(path, "github.com/atfrun/atfrun/atf/internal/"); ok {
				dirs = append(dirs, filepath.Join("internal", own))
			} else if strings.Contains(path, ".") {
				t.Errorf("every test program would link %s", path)
			}
		}
	}
}
