package check

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

const help = `Usage: atf-check [-s STATUS] [-o CHECK]... [-e CHECK]... [-r SECONDS[:MS]] [-x] COMMAND [ARGUMENT...]

Run a command, and check how it ended and what it printed.

  -s STATUS        exit[:N], not-exit:N, signal[:S], not-signal:S or ignore (default exit:0)
  -o CHECK         a check of stdout; all must hold (default empty)
  -e CHECK         the same for stderr
  -r SECONDS[:MS]  try again every MS (50) milliseconds, for up to SECONDS
  -x               give the command to the shell, as one line

CHECK is empty, inline:TEXT, file:PATH or match:REGEXP, any of these after
"not-", save:PATH or ignore.

Examples:
  atf-check -o inline:'hello\n' echo hello
  atf-check -s not-exit:0 -e match:missing cat missing
  atf-check -r 5 test -S server.sock
`

const defaultRetryPause = 50 * time.Millisecond

var errHelp = errors.New("help was asked for")

// A usageError is worded as ATF words it, since scripts match the text.
type usageError string

func (e usageError) Error() string { return string(e) }

type options struct {
	status         *statusCheck
	stdout, stderr []outputCheck
	retryFor       time.Duration
	retryPause     time.Duration
	viaShell       bool
	command        []string
}

func parseOptions(args []string) (*options, error) {
	o := &options{retryPause: defaultRetryPause}
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			args = args[1:]
			break
		}
		var err error
		if args, err = o.takeOption(args[0][1:], args[1:]); err != nil {
			return nil, err
		}
	}
	if len(args) == 0 {
		return nil, usageError("No command specified")
	}
	o.command = args
	if o.viaShell {
		o.command = slices.Concat(hostshell.Default().Argv, []string{"-c", strings.Join(args, " ")})
	}
	if o.status == nil {
		o.status = &statusCheck{}
	}
	if o.stdout == nil {
		o.stdout = []outputCheck{{kind: checkEmpty}}
	}
	if o.stderr == nil {
		o.stderr = []outputCheck{{kind: checkEmpty}}
	}
	return o, nil
}

// takeOption reads one word's letters as getopt does, and returns the
// arguments that are left.
func (o *options) takeOption(letters string, rest []string) ([]string, error) {
	if letters == "-help" {
		return nil, errHelp
	}
	for ; strings.HasPrefix(letters, "x"); letters = letters[1:] {
		o.viaShell = true
	}
	if letters == "" {
		return rest, nil
	}
	letter, value := letters[:1], letters[1:]
	if !strings.ContainsAny(letter, "soer") {
		return nil, usageError("Unknown option -" + letter + ".")
	}
	if value == "" {
		if len(rest) == 0 {
			return nil, usageError("Option -" + letter + " requires an argument.")
		}
		value, rest = rest[0], rest[1:]
	}
	var err error
	switch letter {
	case "s":
		if o.status != nil {
			return nil, usageError("Cannot specify -s more than once")
		}
		o.status, err = parseStatusCheck(value)
	case "o":
		o.stdout, err = appendOutputCheck(o.stdout, value)
	case "e":
		o.stderr, err = appendOutputCheck(o.stderr, value)
	case "r":
		err = o.setRetry(value)
	}
	return rest, err
}

func (o *options) setRetry(value string) error {
	secondsText, pauseText, hasPause := strings.Cut(value, ":")
	seconds, err := strconv.ParseUint(secondsText, 10, 32)
	o.retryFor = time.Duration(seconds) * time.Second
	if err == nil && hasPause {
		var pause uint64
		pause, err = strconv.ParseUint(pauseText, 10, 32)
		o.retryPause = time.Duration(pause) * time.Millisecond
	}
	if err != nil {
		return usageError(fmt.Sprintf("Invalid -r option %q; want whole SECONDS or SECONDS:MILLISECONDS", value))
	}
	return nil
}
