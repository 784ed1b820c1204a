package probe

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func chosenNames(names ...string) ([]string, error) {
	experiments, err := choose(names, nil)
	var chosen []string
	for _, e := range experiments {
		chosen = append(chosen, e.name)
	}
	return chosen, err
}

func TestChoosingCells(t *testing.T) {
	for names, want := range map[string]string{
		"TERM/default/stopped":                        "SIGTERM/default/stopped",
		"sigterm/Handler/vfork SIGTERM/handler/vfork": "SIGTERM/handler/vfork",
		"rtmin+3,RTMAX-1/blocked/zombie kill-stopped": "SIGRTMIN+3/blocked/zombie SIGRTMAX-1/blocked/zombie kill-stopped",
		"RTMIN+0,RTMIN,RTMAX-0/blocked/zombie":        "SIGRTMIN/blocked/zombie SIGRTMAX/blocked/zombie",
		"hup/ignored":                                 "SIGHUP/ignored/running SIGHUP/ignored/stopped SIGHUP/ignored/vfork SIGHUP/ignored/zombie",
	} {
		if got, err := chosenNames(strings.Fields(names)...); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s chose %v, %v", names, got, err)
		}
	}
	signals := len(matrixSignals())
	for name, want := range map[string]int{"TERM": 16, "sigterm": 16, "int,term": 32, "all/blocked/stopped": signals, "matrix": 16 * signals} {
		if got, err := chosenNames(name); err != nil || len(got) != want {
			t.Errorf("%s chose %d cells, %v; want %d", name, len(got), err, want)
		}
	}
}

func TestBadChoicesOfCellsAreExplained(t *testing.T) {
	for name, want := range map[string]string{
		"15/default":            `there is no signal "15": choose from all, SIGHUP`,
		"SIGTREM":               `there is no signal "SIGTREM"`,
		"RTMIN-1/default":       `there is no signal "RTMIN-1"`,
		"RTMIN+01/default":      `there is no signal "RTMIN+01"`,
		"TERM/stopped":          `there is no disposition "stopped": choose from all, default, handler, ignored, blocked`,
		"TERM/default/":         `there is no state ""`,
		"TERM/default/vfork/up": "want SIGNAL/DISPOSITION/STATE",
		"term":                  "choose from term-stopped-default, term-stopped-handler",
	} {
		if _, err := chosenNames(name); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", name, err, want)
		}
	}
}

// The name that a result has must choose that result again.
func FuzzCellNames(f *testing.F) {
	for _, seed := range []string{"TERM", "rtmax-7,all/blocked/zombie", "RTMIN+-9223372036854775808/", "///", "signal-zombie"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		chosen, _ := chosenNames(name)
		for _, one := range chosen {
			if again, err := chosenNames(one); !slices.Equal(again, []string{one}) {
				t.Errorf("%q chose %v, %v", one, again, err)
			}
		}
	})
}
