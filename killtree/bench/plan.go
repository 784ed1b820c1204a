package bench

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

// commandShape is the name under which the user's command is reported.
const commandShape = "command"

// A plan is the options checked against this machine.
type plan struct {
	strategies   []Strategy
	killers      map[string]*userKiller // by their names among the strategies
	combinations []*combination         // by shape, then size, then strategy
	notes        []string
}

// A combination is one strategy against one tree, with the samples taken so far.
type combination struct {
	trial
	samples []sample
}

func newPlan(opts Options) (*plan, error) {
	if err := opts.check(); err != nil {
		return nil, &OptionError{err}
	}
	p := &plan{killers: map[string]*userKiller{}}
	chosen, err := chooseShapes(opts)
	if err != nil {
		return nil, err
	}
	if err := p.chooseStrategies(opts.Strategies); err != nil {
		return nil, err
	}
	if err := p.addKillers(opts); err != nil {
		return nil, err
	}
	available := readLimits()
	if err := available.checkFit(shapes.Cost(crowdShape, opts.Crowd)); opts.Crowd > 0 && err != nil {
		return nil, fmt.Errorf("a crowd of %d: %w", opts.Crowd, err)
	}
	for _, shape := range chosen {
		for i, size := range p.chooseSizes(shape, opts.Sizes) {
			err := available.checkFit(shapes.Cost(shape.Name, size), shapes.Cost(crowdShape, opts.Crowd))
			switch {
			case err == nil:
				p.add(trial{Shape: shape.Name, Size: size, Leak: opts.Leak})
			case len(opts.Sizes) == 0 && i > 0:
				p.notes = append(p.notes, fmt.Sprintf("%s of %d was left out: %v", shape.Name, size, err))
			default:
				return nil, fmt.Errorf("%s of %d: %w", shape.Name, size, err)
			}
		}
	}
	if len(opts.Command) > 0 {
		p.add(trial{Shape: commandShape, Leak: opts.Leak, Command: toRaw(opts.Command), ReadyText: []byte(opts.ReadyText)})
	}
	return p, nil
}

func (o Options) check() error {
	wide, _ := shapes.Find(crowdShape)
	switch {
	case o.Repetitions < 0 || o.Repetitions > maxRounds:
		return fmt.Errorf("%d repetitions: want 1 to %d", o.Repetitions, maxRounds)
	case o.Crowd < 0 || o.Crowd == 1 || o.Crowd > wide.Fit(o.Crowd):
		return fmt.Errorf("a crowd of %d: want 2 to %d on this system", o.Crowd, wide.Fit(1<<30))
	case len(o.Sizes) > 0 && slices.Min(o.Sizes) < 1:
		return fmt.Errorf("size %d: want a number of processes", slices.Min(o.Sizes))
	case o.ReadyText != "" && len(o.Command) == 0:
		return errors.New("there is a text to wait for, but no command to print it")
	case len(o.Killers) > maxKillers:
		return fmt.Errorf("%d killers: want at most %d", len(o.Killers), maxKillers)
	case o.KillerLimit < 0 || o.KillerLimit > killLimit:
		return fmt.Errorf("a limit of %v for a killer: want at most %v", o.KillerLimit, killLimit)
	case o.KillerLimit != 0 && len(o.Killers) == 0:
		return errors.New("there is a limit for a killer, but no killer")
	}
	for _, words := range o.Killers {
		if err := o.checkKiller(words); err != nil {
			return fmt.Errorf("killer %q: %w", words, err)
		}
	}
	return nil
}

func (p *plan) add(t trial) {
	for _, s := range p.strategies {
		t.Strategy, t.Killer = s.Name, p.killers[s.Name]
		p.combinations = append(p.combinations, &combination{trial: t})
	}
}

// warmup returns the first combination of each strategy and of each shape.
func (p *plan) warmup() []*combination {
	var combinations []*combination
	strategySeen, shapeSeen := map[string]bool{}, map[string]bool{}
	for _, c := range p.combinations {
		if !strategySeen[c.Strategy] || !shapeSeen[c.Shape] {
			strategySeen[c.Strategy], shapeSeen[c.Shape] = true, true
			combinations = append(combinations, c)
		}
	}
	return combinations
}

func chooseShapes(opts Options) ([]shapes.Shape, error) {
	if len(opts.Shapes) == 0 && len(opts.Command) == 0 {
		return shapes.Available(), nil
	}
	var chosen []shapes.Shape
	for i, name := range opts.Shapes {
		shape, err := findShape(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(opts.Shapes[:i], name) {
			chosen = append(chosen, shape)
		}
	}
	return chosen, nil
}

func findShape(name string) (shapes.Shape, error) {
	shape, err := shapes.Find(name)
	if err != nil {
		return shape, &OptionError{err}
	}
	return shape, shape.Check()
}

func (p *plan) chooseSizes(shape shapes.Shape, asked []int) []int {
	sizes := slices.Clone(asked)
	if len(asked) == 0 {
		sizes = defaultSizes(shape.Name)
	}
	for i, size := range sizes {
		if sizes[i] = shape.Fit(size); len(asked) > 0 && sizes[i] != size {
			p.notes = append(p.notes, fmt.Sprintf("%s cannot have size %d here, and took %d", shape.Name, size, sizes[i]))
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// defaultSizes are smaller outside Linux, where a member is a whole Go process or
// a fork that keeps all the mappings of one.
func defaultSizes(shape string) []int {
	sizes := []int{4, 8, 16}
	if runtime.GOOS == "linux" {
		sizes = []int{10, 100, 1000}
	}
	switch shape {
	case "wide":
		return sizes
	case "deep":
		return sizes[:2]
	}
	return sizes[:1]
}

func (p *plan) chooseStrategies(names []string) error {
	chosen := len(names) > 0
	if !chosen {
		names = defaultStrategies()
	}
	for _, name := range names {
		s, err := describeStrategy(name)
		switch {
		case err == nil && !slices.Contains(p.strategies, s):
			p.strategies = append(p.strategies, s)
		case err != nil && chosen:
			return err
		case err != nil:
			p.notes = append(p.notes, fmt.Sprintf("%s was left out: %v", name, err))
		}
	}
	return nil
}

func defaultStrategies() []string {
	names := baselineNames()
	var offered scope.Strategy
	for _, s := range scope.Implemented() {
		names, offered = append(names, s.String()), offered|s
	}
	// This is what auto picks on a Unix that has nothing stronger.
	if portable := scope.Group | scope.Walk | scope.Marker; offered&portable == portable {
		names = append(names, portable.String())
	}
	return append(names, killtree.Auto.String())
}

// describeStrategy also checks that it works here.
func describeStrategy(name string) (Strategy, error) {
	if b, ok := findBaseline(name); ok {
		return Strategy{Name: name, Baseline: true, Summary: b.summary}, nil
	}
	s, err := killtree.ParseStrategy(name)
	if err != nil {
		return Strategy{}, &OptionError{fmt.Errorf("%w; the baselines here are %s", err, joinAnd(baselineNames()))}
	}
	resolved, err := s.Resolve()
	if err == nil {
		err = resolved.Check()
	}
	described := Strategy{Name: s.String()}
	if s == killtree.Auto {
		described.Summary = resolved.String()
	}
	return described, err
}
