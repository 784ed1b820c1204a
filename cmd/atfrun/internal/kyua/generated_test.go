//go:build unix

package kyua

import (
	"flag"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// A property is one item of metadata, by its two names, and the values to try.
type property struct {
	inKyuafile, inListing string
	values                []string
}

var properties = []property{
	{"description", "descr", []string{"Some text", "x: y", "12"}},
	{"timeout", "timeout", []string{"30", "300"}},
	{"allowed_architectures", "require.arch", []string{"arch", "z arch a", "other"}},
	{"allowed_platforms", "require.machine", []string{"platform", "other  another"}},
	{"required_configs", "require.config", []string{"a", "b a", "unprivileged-user"}},
	{"required_files", "require.files", []string{"/bin/sh", "/bin//sh /absent/", "/"}},
	{"required_programs", "require.progs", []string{"sh", "/bin/sh cat", "absent-program", "/absent"}},
	{"required_memory", "require.memory", []string{"1k", "1.5M"}},
	{"required_user", "require.user", []string{"root", "unprivileged"}},
	{`["custom.key"]`, "X-key", []string{"value", "two words"}},
	{"is_exclusive", "", []string{"true", "false"}},
	{"required_disk_space", "", []string{"2k"}},
}

var (
	results = []string{
		":", "result passed", "result passed", "result failed: why", "result skipped: why $variables", "result expected_failure: why",
		"result expected_death: why", "result expected_exit: why", "result 'expected_exit(2): why'", "result 'expected_signal(9): why'",
		"result expected_signal: why", "result expected_timeout: why", "result broken: why", "result nonsense", "result passed: why", "result failed",
	}
	endings    = []string{"exit 0", "exit 0", "exit 0", "exit 1", "exit 2", "kill -9 $$", "kill -15 $$"}
	tapOutputs = []string{
		`1..1\nok 1`, `1..2\nok 1\nnot ok 2`, `not ok 1 # TODO later\n1..1`, `1..0 # SKIP why`, `1..2\nok 1\nBail out! why`,
	}
)

// A generator draws a suite, and the patterns that can select from it.
type generator struct {
	*rapid.T
	files    map[string]string
	patterns []string
}

func (g *generator) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.T, "choice")
}

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "count") }

func (g *generator) properties() []property {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(properties), 0, 2, func(p property) string { return p.inKyuafile }).Draw(g.T, "properties")
}

func (g *generator) kyuafile(dir string, depth int) {
	text := g.pick("syntax(2)", `syntax("kyuafile", 1)`) + "\ntest_suite('" + g.pick("s", "u") + "')\n"
	for i := range 1 + g.upTo(3) {
		name := fmt.Sprint(g.pick("t", "t_", "T"), i)
		g.patterns = append(g.patterns, dir+name)
		if depth < 3 && g.upTo(2) == 0 {
			spelled := name
			if depth > 0 { // kyua cannot list a program whose ID starts with "./".
				spelled = g.pick("", "./") + name
			}
			text += fmt.Sprintf(g.pick("include('%s/Kyuafile')\n", "include(fs.join('%s', 'Kyuafile'))\n"), spelled)
			g.kyuafile(dir+spelled+"/", depth+1)
			continue
		}
		kind := g.pick("atf", "atf", "plain", "tap")
		g.files[path.Clean(dir+name)] = g.program(kind, dir+name)
		text += kind + "_test_program{name='" + name + "'" + g.pick("", "", ", test_suite='u'")
		for _, p := range g.properties() {
			text += ", " + p.inKyuafile + "='" + g.pick(p.values...) + "'"
		}
		text += "}\n"
	}
	g.files[path.Clean(dir+"Kyuafile")] = text
}

func (g *generator) program(kind, id string) string {
	switch kind {
	case "plain":
		return "#!/bin/sh\n" + g.pick("", `test "$TEST_ENV_a" = 1 || exit 7; `) + g.pick(endings...)
	case "tap":
		return "#!/bin/sh\nprintf '" + g.pick(tapOutputs...) + "\\n'; " + g.pick(endings...)
	}
	var blocks []string
	var arms string
	for i := range 1 + g.upTo(3) {
		name := fmt.Sprint(g.pick("b", "a", "Z"), i)
		g.patterns = append(g.patterns, id+":"+name)
		block := "ident: " + name
		arms += name + ") " + g.pick(results...) + "; " + g.pick(endings...) + " ;;\n"
		if g.upTo(3) == 3 {
			block += "\nhas.cleanup: true"
			arms += name + ":cleanup) " + g.pick(endings...) + " ;;\n"
		}
		for _, p := range g.properties() {
			if p.inListing != "" {
				block += "\n" + p.inListing + ": " + g.pick(p.values...)
			}
		}
		blocks = append(blocks, block)
	}
	return atfScript(strings.Join(blocks, "\n\n"), arms)
}

// tapWarning is the one that a skipped plan gets if its program then exits badly. kyua gives none.
var tapWarning = regexp.MustCompile(`(?m)^stderr: kyua: W: \S+ this would be broken if it declared TAP .*: The plan is 1\.\.0, but .*\n`)

func TestGeneratedSuitesAgreeWithKyua(t *testing.T) {
	debians(t, nil) // Skip now if it is missing.
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		must(t, checks.Value.Set("25"))
	}
	rapid.Check(t, func(r *rapid.T) {
		g := &generator{T: r, files: map[string]string{}, patterns: []string{"nothing"}}
		g.kyuafile("", 0)
		filters := strings.Join(rapid.SliceOfN(rapid.SampledFrom(g.patterns), 1, 3).Draw(r, "filters"), " ")
		kyua := "kyua -v architecture=arch -v platform=platform -v test_suites.s.a=1 -v test_suites.u.b=2 "
		command := kyua + "list -v; " + kyua + "test; echo $?; kyua report --results-filter=; " + kyua + "test " + filters

		got := tapWarning.ReplaceAllString(ours(t, g.files).run(command), "")
		if diff := cmp.Diff(debians(t, g.files).run(command), got); diff != "" {
			for _, name := range slices.Sorted(maps.Keys(g.files)) {
				r.Logf("-- %s --\n%s", name, g.files[name])
			}
			r.Fatalf("%s (-kyua +atfrun):\n%s", command, diff)
		}
	})
}
