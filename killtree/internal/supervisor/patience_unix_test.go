//go:build unix

package supervisor

import (
	"strings"
	"testing"
)

func TestPatience(t *testing.T) {
	for name, c := range map[string]struct {
		cycle  []sighting
		looks  int
		reason string
	}{
		"held":                 {[]sighting{held}, heldLimit, "the hold"},
		"asleep":               {[]sighting{working}, workingLimit, "no answer"},
		"held now and then":    {[]sighting{held, held, working}, workingLimit, "no answer"},
		"starved":              {[]sighting{starved}, totalLimit, "no processor time"},
		"starved for the most": {[]sighting{starved, starved, starved, working}, 4 * workingLimit, "no answer"},
	} {
		var waited patience
		looks, reason := 0, ""
		for ; reason == "" && looks <= totalLimit; looks++ {
			reason = waited.note(c.cycle[looks%len(c.cycle)], "the hold")
		}
		if looks != c.looks || !strings.Contains(reason, c.reason) {
			t.Errorf("%s: gave up after %d looks with %q, want %d and %q", name, looks, reason, c.looks, c.reason)
		}
	}
}
