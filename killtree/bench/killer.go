package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

// The placeholders in the words of a user's killer.
const (
	pidPlaceholder     = "{pid}"
	commandPlaceholder = "{command}"
	secondsPlaceholder = "{seconds}"
)

const (
	defaultKillerLimit = 5 * time.Second
	maxKillers         = 20
)

// A userKiller is a program of the user's that is scored beside the strategies.
type userKiller struct {
	Words rawWords
	// Limit is how long it may take, from the order to kill.
	Limit time.Duration
	// Seconds replaces secondsPlaceholder, and is 0 if the words have none.
	Seconds int
}

func mentions(words []string, placeholder string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, placeholder) })
}

// checkKiller refuses words that could not be scored fairly with these options.
func (o Options) checkKiller(words []string) error {
	wraps, hasDeadline := slices.Contains(words, commandPlaceholder), mentions(words, secondsPlaceholder)
	switch {
	case !wraps && mentions(words, commandPlaceholder):
		return errors.New(`{command} must be a word by itself; for a shell, write sh -c '... "$@"' sh {command}`)
	case wraps == mentions(words, pidPlaceholder):
		return errors.New("want either {command}, where it takes the command that it wraps, or {pid}, where it takes the root's pid")
	case mentions(words[:1], commandPlaceholder) || mentions(words[:1], pidPlaceholder):
		return errors.New("the first word must name the program")
	case hasDeadline && !wraps:
		return errors.New("{seconds} is the time limit of a killer that wraps a {command}")
	case wraps && o.Leak && len(o.Command) > 0:
		return errors.New("it would hide the exit of your command, which a leak is timed from; use shapes, or {pid}")
	}
	return nil
}

// addKillers names each killer after its program, with a number if that name is taken.
func (p *plan) addKillers(opts Options) error {
	for _, words := range opts.Killers {
		text := fmt.Sprintf("%q", words)
		if _, err := exec.LookPath(words[0]); err != nil {
			return fmt.Errorf("killer %s: %w", text, err)
		}
		if runtime.GOOS == "windows" && !opts.Leak && !mentions(words, pidPlaceholder) && !mentions(words, secondsPlaceholder) {
			return fmt.Errorf("killer %s: Windows has no SIGTERM to tell it when to kill; give it a time limit of {seconds}", text)
		}
		program := strings.TrimSuffix(filepath.Base(words[0]), ".exe")
		name := program
		for n := 2; p.killers[name] != nil || isBuiltIn(name); n++ {
			name = fmt.Sprintf("%s-%d", program, n)
		}
		p.killers[name] = &userKiller{Words: toRaw(words), Limit: cmp.Or(opts.KillerLimit, defaultKillerLimit)}
		if mentions(words, secondsPlaceholder) {
			p.killers[name].Seconds = 1
		}
		p.strategies = append(p.strategies, Strategy{Name: name, Baseline: true, Killer: true, Summary: text})
	}
	return nil
}

func isBuiltIn(name string) bool {
	_, isBaseline := findBaseline(name)
	_, err := killtree.ParseStrategy(name)
	return isBaseline || err == nil
}

// expand returns the killer's command line.
func (u userKiller) expand(pid int, command []string) []string {
	numbers := strings.NewReplacer(pidPlaceholder, fmt.Sprint(pid), secondsPlaceholder, fmt.Sprint(u.Seconds))
	var argv []string
	for _, word := range u.Words.strings() {
		if word == commandPlaceholder {
			argv = append(argv, command...)
		} else {
			argv = append(argv, numbers.Replace(word))
		}
	}
	return argv
}

// killerNotes returns a note for each killer that ever reached its limit, or failed and left survivors.
func (p *plan) killerNotes() (notes []string) {
	for _, s := range p.strategies {
		var unfinished, failed []string
		var failure string
		for _, c := range p.combinations {
			if c.Strategy != s.Name {
				continue
			}
			for _, one := range c.samples {
				if one.Unfinished {
					unfinished = union(unfinished, []string{c.Shape})
				}
				if one.Failure != "" {
					failed, failure = union(failed, []string{c.Shape}), cmp.Or(failure, one.Failure)
				}
			}
		}
		if len(unfinished) > 0 {
			notes = append(notes, fmt.Sprintf("%s was still running after %v against %s, and was scored then",
				s.Name, p.killers[s.Name].Limit, joinAnd(unfinished)))
		}
		if len(failed) > 0 {
			notes = append(notes, fmt.Sprintf("%s failed against %s, first with %s", s.Name, joinAnd(failed), failure))
		}
	}
	return notes
}
