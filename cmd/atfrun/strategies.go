package main

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/report"
)

type strategiesCmd struct{}

func (*strategiesCmd) Help() string {
	return `Each strategy is tried, as this user. "atfrun bench" measures them.

Choose with --strategy, ATFRUN_STRATEGY, or the key "strategy" of kyua.conf, in
that order. A strategy that is named runs alone or is refused.

Examples:
	atfrun strategies
	atfrun test --strategy group+walk`
}

func (*strategiesCmd) Run() error {
	var b strings.Builder
	auto, autoErr := killtree.Auto.Resolve()
	for _, strategy := range killtree.Strategies() {
		how, escapes := strategy.Describe()
		if err := strategy.Check(); err != nil {
			reason := strings.TrimPrefix(err.Error(), "strategy "+strategy.String()+": ")
			fmt.Fprintf(&b, "%-7s unavailable  %s\n", strategy, report.Printable(reason))
		} else {
			fmt.Fprintf(&b, "%-7s works        %s\n%21sloses %s\n", strategy, how, "", escapes)
		}
	}
	if autoErr == nil {
		fmt.Fprintf(&b, "\nauto picks %s\n", auto)
		if weakness := auto.Weakness(); weakness != "" {
			fmt.Fprintln(&b, report.Printable(weakness))
		}
	}
	if err := writeStdout(b.String()); err != nil {
		return err
	}
	return autoErr
}
