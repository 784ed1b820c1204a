package setting

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

const strategyVariable = "ATFRUN_STRATEGY"

// Strategy returns the first that is set of given, ATFRUN_STRATEGY and the
// configuration's key, or else Auto.
func Strategy(given *killtree.Strategy, config *suite.Config) (killtree.Strategy, error) {
	if given != nil {
		return *given, nil
	}
	name, source := os.Getenv(strategyVariable), strategyVariable
	if name == "" {
		name, source = config.Strategy, cmp.Or(config.File, "configuration")
	}
	if name == "" {
		return killtree.Auto, nil
	}
	strategy, err := killtree.ParseStrategy(name)
	if err != nil {
		return killtree.Auto, fmt.Errorf("%s: %w", source, err)
	}
	return strategy, nil
}

// ExpectedProcesses returns a matcher for each command of --expect-process.
func ExpectedProcesses(commands []string) ([]*proclist.Matcher, error) {
	var matchers []*proclist.Matcher
	for _, command := range commands {
		matcher, err := expectedProcess(command)
		if err != nil {
			return nil, fmt.Errorf("--expect-process: %w", err)
		}
		matchers = append(matchers, matcher)
	}
	return matchers, nil
}

func expectedProcess(command string) (*proclist.Matcher, error) {
	if program, ok := strings.CutPrefix(command, "exe:"); ok {
		return proclist.NewExecutableMatcher(program)
	}
	argv, err := Words(command)
	if err != nil {
		return nil, Errorf("%w", err)
	}
	return proclist.NewMatcher(argv)
}

// OnTimeout returns the words of the command of --on-timeout, or nil for none.
func OnTimeout(command string) ([]string, error) {
	if command == "" {
		return nil, nil
	}
	argv, err := Words(command)
	if err != nil {
		return nil, Errorf("--on-timeout: %w", err)
	}
	return argv, nil
}
