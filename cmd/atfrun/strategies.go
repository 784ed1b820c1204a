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
		how, escapes := explain(strategy)
		if err := strategy.Check(); err != nil {
			reason := strings.TrimPrefix(err.Error(), "strategy "+strategy.String()+": ")
			fmt.Fprintf(&b, "%-7s unavailable  %s\n", strategy, report.Printable(reason))
		} else {
			fmt.Fprintf(&b, "%-7s works        %s\n%21sloses %s\n", strategy, how, "", escapes)
		}
	}
	if autoErr == nil {
		fmt.Fprintf(&b, "\nauto picks %s\n", auto)
	}
	if err := emit(b.String()); err != nil {
		return err
	}
	return autoErr
}

func explain(strategy killtree.Strategy) (how, escapes string) {
	switch strategy {
	case killtree.Group:
		return "signals the process group", "whatever calls setsid or setpgid"
	case killtree.Walk:
		return "freezes the tree from the top, then kills it", "orphans"
	case killtree.Marker:
		return "finds orphans by session and environment", "a daemon that drops both"
	case killtree.Reaper:
		return "adopts every orphan", "only what this user may not signal"
	case killtree.Cgroup:
		return "kills the cgroup that the tree was born in", "only what may move itself to another cgroup"
	default:
		return "terminates the job that the tree was born in", "only what a system service starts for it"
	}
}
