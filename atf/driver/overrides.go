package driver

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/atfrun/atfrun/atf/driver/internal/project"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// overrides applies [Settings.Args] and the project file's [[cases]] and exclude. The suite's
// own programs are never changed: cases get a copy, which those with the same matches share.
// A nil *overrides changes nothing.
type overrides struct {
	source *Source

	mu sync.Mutex
	// matcher is nil if the project file has no filter.
	matcher *matcher
	// excluded says that the file's key exclude has left out something that was selected.
	excluded bool
	// effects caches the effect of each set of [[cases]] that has matched. effectOf makes the keys.
	effects map[string]*effect
	// originals gives the suite's program for each copy.
	originals map[*model.Program]*model.Program
}

// An effect is what one set of [[cases]] does.
type effect struct {
	// Section is those [[cases]] merged.
	project.Section
	// args and variables are those of the run, with those of the [[cases]] added.
	args      []string
	variables map[string]string
	// options is nil if the [[cases]] have no settings.
	options *runner.Options
	// copies gives the changed copy of each of the suite's programs.
	copies map[*model.Program]*model.Program
}

func newOverrides(source *Source) (*overrides, error) {
	if source.project == nil && len(source.Settings.Args) == 0 {
		return nil, nil
	}
	o := &overrides{source: source, effects: map[string]*effect{}, originals: map[*model.Program]*model.Program{}}
	if source.project == nil {
		return o, nil
	}
	var err error
	o.matcher, err = newMatcher(source)
	return o, err
}

// withoutExcluded returns the programs without those that the file excludes.
func (o *overrides) withoutExcluded(programs []*model.Program) []*model.Program {
	if o == nil || o.matcher == nil {
		return programs
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	programs = slices.DeleteFunc(programs, func(p *model.Program) bool {
		excluded := o.excludes(model.CaseID{Program: p.ID})
		if excluded { // a filter of the command line that names it is no mistake
			o.source.Filter.Match(model.CaseID{Program: p.ID, Name: model.ListingCase})
		}
		return excluded
	})
	o.matcher.skipUnlisted(programs)
	return programs
}

func (o *overrides) excludes(id model.CaseID) bool {
	excludes := o.matcher.origins[0].section == exclusion && slices.Contains(o.matcher.sections(id), exclusion)
	o.excluded = o.excluded || excludes
	return excludes
}

// forListing returns the programs as they are to be listed: with the [[cases]] that match all of one.
func (o *overrides) forListing(programs []*model.Program) []*model.Program {
	if o == nil {
		return programs
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	listed := make([]*model.Program, len(programs))
	for i, program := range programs {
		listed[i] = o.copyFor(o.effectOf(model.CaseID{Program: program.ID}), program)
	}
	return listed
}

// filter returns the listed cases that f selects and the file does not exclude.
func (o *overrides) filter(f *suite.Filter, listed []model.Case) []model.Case {
	if o == nil || o.matcher == nil {
		return f.Cases(listed)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range listed {
		o.matcher.markUsed(c.ID())
	}
	return slices.DeleteFunc(f.Cases(listed), func(c model.Case) bool { return c.ListFailure == nil && o.excludes(c.ID()) })
}

// warnings returns the warnings about the file's filters, once the cases have been listed and filtered.
func (o *overrides) warnings(selected []model.Case) []string {
	if o == nil || o.matcher == nil {
		return nil
	}
	warnings := o.matcher.unmatched()
	if !o.excluded {
		return warnings
	}
	warn := func(what string) {
		warnings = append(warnings, o.matcher.file.Path+": its key exclude leaves "+what+`; "atfrun debug" runs a case all the same`)
	}
	emptied := o.filtersEmptiedByExclude(selected)
	for _, pattern := range emptied {
		warn("out all that '" + pattern + "' selects")
	}
	if len(selected) == 0 && len(emptied) == 0 {
		warn("no case")
	}
	return warnings
}

// filtersEmptiedByExclude returns the command line's filters that match only excluded cases.
func (o *overrides) filtersEmptiedByExclude(selected []model.Case) (patterns []string) {
	again, _ := suite.NewFilter(o.source.Suite, o.source.Settings.Filters, nil) // Load has tried them
	again.Cases(selected)
	mistakes := o.source.Filter.Unmatched()
	for _, u := range again.Unmatched() {
		if !slices.ContainsFunc(mistakes, func(mistake suite.Unmatched) bool { return mistake.Pattern == u.Pattern }) {
			patterns = append(patterns, u.Pattern)
		}
	}
	return patterns
}

// apply gives each case its Program and Metadata, in place, and returns cases. To apply
// it twice changes nothing more.
func (o *overrides) apply(cases []model.Case) []model.Case {
	if o == nil {
		return cases
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	flipped := map[*model.Metadata]*model.Metadata{}
	for i := range cases {
		c := &cases[i]
		program := cmp.Or(o.originals[c.Program], c.Program)
		if c.ListFailure != nil { // it is never run, and so needs no fixture
			c.Program = program
			continue
		}
		e := o.effectOf(c.ID())
		c.Program = o.copyFor(e, program)
		if e.Exclusive != nil && *e.Exclusive != c.Metadata.Exclusive {
			if flipped[c.Metadata] == nil {
				flipped[c.Metadata] = new(*c.Metadata)
				flipped[c.Metadata].Exclusive = *e.Exclusive
			}
			c.Metadata = flipped[c.Metadata]
		}
	}
	return cases
}

// optionsFor is [runner.Options.ForCase].
func (o *overrides) optionsFor(c model.Case) *runner.Options {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.effectOf(c.ID()).options
}

// effectOf returns the effect on a case or, if id has no Name, on all of a program.
func (o *overrides) effectOf(id model.CaseID) *effect {
	var matched []int
	if o.matcher != nil {
		matched = o.matcher.sections(id)
	}
	var key []byte
	for _, section := range matched {
		key = binary.AppendVarint(key, int64(section))
	}
	e := o.effects[string(key)]
	if e == nil {
		e = o.newEffect(matched)
		o.effects[string(key)] = e
	}
	return e
}

func (o *overrides) newEffect(matched []int) *effect {
	e := &effect{args: o.source.Settings.Args, copies: map[*model.Program]*model.Program{}}
	if len(matched) == 0 {
		return e
	}
	p := o.source.project
	var sections []*project.Section
	keys := map[string]bool{}
	for i, s := range p.sections {
		if s.Match == nil {
			sections = append(sections, s)
		} else if _, isMatched := slices.BinarySearch(matched, i); isMatched {
			sections = append(sections, s)
			e.Exclusive, e.Dir = cmp.Or(s.Exclusive, e.Exclusive), cmp.Or(s.Dir, e.Dir)
			e.Env = append(e.Env, s.Env...)
			e.Locks, e.Needs = union(e.Locks, s.Locks), union(e.Needs, s.Needs)
			for key := range s.Settings {
				keys[key] = true
			}
		}
	}
	if len(keys) == 0 {
		return e
	}
	settings := o.source.Settings
	for field := range setting.Fields(&settings) {
		if keys[field.Key()] {
			p.resolve(field, sections)
		}
	}
	options, _ := settings.runnerOptions(o.source.Config) // Load has tried each value
	e.options, e.args = &options, settings.Args
	if keys["variable"] {
		e.variables = map[string]string{}
		for _, assignment := range settings.Variables {
			if name, value, _ := strings.Cut(assignment, "="); !isConfigKey(name) {
				e.variables[name] = value
			}
		}
	}
	return e
}

// copyFor returns the suite's program with an effect on it.
func (o *overrides) copyFor(e *effect, program *model.Program) *model.Program {
	if known := e.copies[program]; known != nil {
		return known
	}
	p := new(*program)
	p.Dir, p.Args, p.Env = cmp.Or(e.Dir, p.Dir), slices.Concat(p.Args, e.args), slices.Concat(p.Env, e.Env)
	// A wide match also takes in the cases that make a fixture, which cannot wait for it.
	needs := slices.DeleteFunc(slices.Clone(e.Needs), func(name string) bool {
		return slices.Contains(p.Sharing.SetsUp, name) || slices.Contains(p.Sharing.CleansUp, name)
	})
	p.Sharing.Locks, p.Sharing.Needs = union(p.Sharing.Locks, e.Locks), union(p.Sharing.Needs, needs)
	if e.variables != nil {
		p.Variables = map[string]string{}
		maps.Copy(p.Variables, program.Variables)
		maps.Copy(p.Variables, e.variables)
		o.source.project.restoreVariables(p)
	}
	e.copies[program], o.originals[p] = p, program
	return p
}

// union returns names with those of more that it lacks, and leaves names as it is.
func union(names, more []string) []string {
	names = slices.Clip(names)
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
