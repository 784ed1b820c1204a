//go:build unix

package timeout

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/internal/setting"
)

type options struct {
	argv []string
	// limit and killAfter are 0 for none.
	limit, killAfter                    time.Duration
	signal                              syscall.Signal
	foreground, preserveStatus, verbose bool
	// answer, if not empty, is to be printed in place of running anything.
	answer string
}

var errDuration = errors.New("want a number with an optional s, m, h or d")

func parse(args []string, version string) (options, error) {
	o := options{signal: syscall.SIGTERM}
	var table []getopt.Option
	table = []getopt.Option{
		{Short: "s", Long: "signal", Argument: "SIGNAL", Help: "Send this name or number at the limit. Default: TERM.", Set: func(text string) (err error) {
			o.signal, err = parseSignal(text)
			return err
		}},
		{Short: "k", Long: "kill-after", Argument: "DURATION", Help: "Send KILL this long after the first signal.", Set: func(text string) (err error) {
			o.killAfter, err = parseDuration(text)
			return err
		}},
		{Short: "f", Long: "foreground", Help: "Let the command use the terminal, and signal it alone.", Set: getopt.Flag(&o.foreground)},
		{Short: "p", Long: "preserve-status", Help: "Exit with the command's status even after the limit.", Set: getopt.Flag(&o.preserveStatus)},
		{Short: "v", Long: "verbose", Help: "Tell of each signal sent, and of what was left to kill.", Set: getopt.Flag(&o.verbose)},
		{Long: "help", Help: "Show this help.", Set: func(string) error {
			o.answer = cmp.Or(o.answer, help(table))
			return nil
		}},
		{Long: "version", Help: "Show the version.", Set: func(string) error {
			o.answer = cmp.Or(o.answer, "timeout (atfrun) "+version+"\n")
			return nil
		}},
	}
	args, err := getopt.Parse(args, table)
	switch {
	case o.answer != "": // it came before any mistake
		return o, nil
	case err != nil:
		return o, err
	case len(args) < 2:
		return o, errors.New("want a duration and a command")
	}
	o.argv = args[1:]
	if o.limit, err = parseDuration(args[0]); err != nil {
		return o, fmt.Errorf("invalid time interval '%s': %w", args[0], err)
	}
	return o, nil
}

func parseDuration(text string) (time.Duration, error) {
	duration, ok := setting.ParseGNUDuration(text)
	if !ok {
		return 0, errDuration
	}
	return duration, nil
}

func help(table []getopt.Option) string {
	var list strings.Builder
	for _, option := range table {
		fmt.Fprintf(&list, "  %-35s %s\n", option.Synopsis(), option.Help)
	}
	return `Usage: timeout [OPTION]... DURATION COMMAND [ARGUMENT]...

Runs COMMAND, and signals it and its process group if it still runs after DURATION:
a number with an optional s, m, h or d. 0 is no limit. This is atfrun acting as GNU
timeout, so once COMMAND has ended, everything that it started is killed.

` + list.String() + `
The status is the command's own, or else 124 after the limit, 137 if KILL ended it,
125 if timeout failed, 126 if the command cannot be run, 127 if it was not found.
`
}
