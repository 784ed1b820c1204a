//go:build unix

package differential

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// differences holds the deliberate ones by case; docs/verdicts.md lists them.
// Each side is a pattern, or "" where that runner has no such case.
type differences map[string]difference

type difference struct{ kyua, atfrun string }

// compare runs the suite under both runners, which must have count cases in
// common and agree on each but for the differences.
func (s *suite) compare(count int, deliberate differences) {
	s.Helper()
	kyua := s.underKyua()
	atfrun, _ := s.underAtfrun()
	for id, want := range deliberate {
		if !matches(kyua[id], want.kyua) || !matches(atfrun[id], want.atfrun) {
			s.Errorf("%s:\n  kyua: %s\n  want: %s\natfrun: %s\n  want: %s", id, kyua[id], want.kyua, atfrun[id], want.atfrun)
		}
		delete(kyua, id)
		delete(atfrun, id)
	}
	if len(kyua) != count {
		s.Errorf("kyua ran %d cases, want %d", len(kyua), count)
	}
	for _, id := range union(kyua, atfrun) {
		if kyua[id] != atfrun[id] {
			s.Errorf("%s:\n  kyua: %s\natfrun: %s", id, kyua[id], atfrun[id])
		}
		verdict, _, _ := strings.Cut(kyua[id], ":")
		if program, name, _ := strings.Cut(id, ":"); !strings.HasPrefix(name, verdict) && !strings.HasPrefix(program, verdict) {
			s.Errorf("%s belies its name under kyua: %s", id, kyua[id])
		}
	}
}

// expect holds verdicts or details against patterns. What has none must be empty.
func (s *suite) expect(got, want map[string]string) {
	s.Helper()
	for _, id := range union(got, want) {
		if !matches(got[id], want[id]) {
			s.Errorf("%s:\n got %s\nwant %s", id, got[id], want[id])
		}
	}
}

func union(a, b map[string]string) []string {
	both := map[string]string{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return slices.Sorted(maps.Keys(both))
}

// matches takes a * in the pattern for any text.
func matches(text, pattern string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
}
