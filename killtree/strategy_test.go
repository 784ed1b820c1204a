package killtree_test

import (
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree"
)

func TestEveryStrategyIsReadBackFromItsName(t *testing.T) {
	for s := range killtree.Strategy(1 << len(killtree.Strategies())) {
		if got, err := killtree.ParseStrategy(s.String()); got != s || err != nil {
			t.Errorf("%v is read as %v, %v", s, got, err)
		}
	}
}

func TestUnknownStrategyIsRefusedWithTheChoices(t *testing.T) {
	for _, text := range []string{"", "Walk", "walk+", "auto+walk", "walk,group"} {
		if _, err := killtree.ParseStrategy(text); err == nil || !strings.Contains(err.Error(), "group, walk, marker") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if err := killtree.Strategy(0x80).Check(); err == nil {
		t.Error("a bit that is no strategy was accepted")
	}
}

func FuzzParseStrategy(f *testing.F) {
	f.Add("walk + group")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := killtree.ParseStrategy(text); err == nil {
			if again, err := killtree.ParseStrategy(s.String()); again != s || err != nil {
				t.Errorf("%q is %v, which is read as %v, %v", text, s, again, err)
			}
		}
	})
}

func TestStrategiesKeepTheirValuesAndAreDescribed(t *testing.T) {
	for bit, name := range []string{"group", "walk", "marker", "reaper", "cgroup", "job", "track"} {
		s := killtree.Strategies()[bit]
		if how, loses := s.Describe(); s != 1<<bit || s.String() != name || how == "" || loses == "" {
			t.Errorf("%s is %v, %#x: %q, %q", name, s, uint8(s), how, loses)
		}
	}
	if how, loses := (killtree.Group | killtree.Walk).Describe(); how+loses != "" {
		t.Errorf("a combination is described as %q, %q", how, loses)
	}
}
