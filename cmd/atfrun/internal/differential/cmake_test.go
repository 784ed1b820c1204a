//go:build unix

package differential

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// underCTest returns ctest's verdicts on the suite's directory, in our words.
func (s *suite) underCTest() map[string]string {
	s.Helper()
	cmd := exec.Command(testenv.Peer(s, "ctest"), "-j8")
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	output, _ := cmd.Output() // the verdicts tell more than the status
	all := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m) Test +#\d+: (\S+) \.*(.*)$`).FindAllStringSubmatch(string(output), -1) {
		verdict := "broken"
		for word, ours := range map[string]string{"   Passed": "passed", "***Failed": "failed", "***Skipped": "skipped", "***Not Run (Disabled)": "skipped"} {
			if strings.HasPrefix(match[2], word) {
				verdict = ours
			}
		}
		all[match[1]+":main"] = verdict
	}
	return all
}

// endSurvivors kills and counts the sleeps that the suite's pid files name, of which there must be files.
func (s *suite) endSurvivors(files int) (count int) {
	s.Helper()
	paths, _ := filepath.Glob(s.path("*.pid"))
	if len(paths) != files {
		s.Errorf("want %d pid files, got %q", files, paths)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		s.must(err)
		s.must(os.Remove(path))
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		s.must(err)
		if process, err := proclist.Find(pid); err == nil && process.Name == "sleep" && process.State != proclist.Zombie {
			_, err := killtree.Kill(process.ID)
			s.must(err)
			count++
		}
	}
	return count
}

func TestCMakeProperties(t *testing.T) {
	s := newSuite(t)
	s.env = []string{"INHERITED=old"}
	testenv.Peer(t, "make")
	s.tool(testenv.Peer(t, "cmake"), "-S", "testdata/cmake", "-B", s.dir)

	theirs := s.underCTest()
	if left := s.endSurvivors(3); left != 3 {
		t.Errorf("ctest left %d processes, want 3", left)
	}
	s.env = append(s.env, "CLICOLOR_FORCE=1") // which bears on what ctest prints of the tests that are left to it
	ours, _ := s.underAtfrun("-k", "CTestTestfile.cmake")
	if left := s.endSurvivors(3); left != 0 {
		t.Errorf("atfrun left %d processes", left)
	}
	if len(ours) != len(theirs) || len(ours) < 70 {
		t.Errorf("atfrun ran %d tests, and ctest %d", len(ours), len(theirs))
	}
	for id, verdict := range theirs {
		if !strings.HasPrefix(id, verdict+"_") || !strings.HasPrefix(ours[id], verdict) {
			t.Errorf("%s: ctest says %s, and atfrun %s", id, verdict, ours[id])
		}
	}
}

func TestCMakeRegularExpressions(t *testing.T) {
	testenv.Slow(t)
	s := newSuite(t)
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	const count = 500
	var script strings.Builder
	about := map[string]string{}
	for i := range count {
		expression := some(4, "a", "a", "b", "c", "é", ".", ".", "*", "+", "?", "|", "^", "$", "(", ")", "(a|b)", "(a*)", "(b|)", "\n",
			"[", "[^", "]", "-", `\`, `\d`, `\.`, "{1}", "[a-b-d]", "[]a]", "[^a-]", `[\]`, "[b-a]", "[é]", "[[:alpha:]]")
		output := some(6, "a", "a", "b", "c", "d", "é", "1", ".", "\n", "-", "]", `\`, "{1}")
		fmt.Fprintf(&script, "add_test(t%d printf %%s [=[\n%s]=])\n", i, output)
		fmt.Fprintf(&script, "set_tests_properties(t%d PROPERTIES PASS_REGULAR_EXPRESSION [=[\n%s]=])\n", i, expression)
		about[fmt.Sprintf("t%d:main", i)] = fmt.Sprintf("%q on %q", expression, output)
	}
	s.write("CTestTestfile.cmake", script.String(), 0o644)
	theirs := s.underCTest()
	ours, _ := s.underAtfrun("-k", "CTestTestfile.cmake")
	matched := 0
	for id := range about {
		if theirs[id] == "" || !strings.HasPrefix(ours[id], theirs[id]) {
			t.Errorf("%s: ctest says %s, and atfrun %s", about[id], theirs[id], ours[id])
		}
		if theirs[id] == "passed" {
			matched++
		}
	}
	if matched < count/10 {
		t.Errorf("only %d expressions match", matched)
	}
}
