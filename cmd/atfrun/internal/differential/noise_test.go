//go:build unix

package differential

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// step runs a subtest on the same programs.
func (s *suite) step(name string, check func(s *suite)) {
	s.Run(name, func(t *testing.T) {
		inner := *s
		inner.T = t
		check(&inner)
	})
}

// with returns the verdicts of a run that has these variables.
func (s *suite) with(env []string, args ...string) verdicts {
	s.Helper()
	s.env = env
	defer func() { s.env = nil }()
	all, _ := s.underAtfrun(args...)
	return all
}

// noise returns the variable that makes a fixture print each text at its point.
func (s *suite) noise(texts map[string]string) string {
	dir := s.TempDir()
	for point, text := range texts {
		s.must(os.WriteFile(filepath.Join(dir, point), []byte(text), 0o644))
	}
	return "NOISE=" + dir
}

// withoutReasons turns each verdict into a pattern that allows any reason.
func withoutReasons(all verdicts) verdicts {
	bare := verdicts{}
	for id, text := range all {
		verdict, _, _ := strings.Cut(text, ":")
		bare[id] = verdict + "*"
	}
	return bare
}

// checkNoise has the fixture print random runs of the pieces, and of its own cases'
// names, at every point. The cases and their verdicts must stay those of a quiet run.
func (s *suite) checkNoise(quiet verdicts, pieces []string, args ...string) {
	s.Helper()
	pieces = append(pieces, "init ", "x", "\n", "\n", "\n", "  ", "\r", "\x00\xff", "é")
	ids := slices.Sorted(maps.Keys(quiet))
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		texts := map[string]string{}
		for _, point := range []string{"start", "thread", "set-up", "test", "tear-down", "end"} {
			for range random.IntN(12) {
				_, name, _ := strings.Cut(ids[random.IntN(len(ids))], ":")
				texts[point] += strings.ReplaceAll(pieces[random.IntN(len(pieces))], "NAME", name)
			}
		}
		failedBefore := s.Failed()
		got := s.with([]string{s.noise(texts)}, args...)
		if s.expect(got, withoutReasons(quiet)); s.Failed() && !failedBefore {
			s.Logf("with the noise of seed %d: %q", seed, texts)
		}
	}
}
