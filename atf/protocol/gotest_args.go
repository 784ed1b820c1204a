package protocol

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// A Go test binary takes the last value of each flag, so one of the user's could undo one
// of the runner's.

// goTestFlags are those that "go test" passes on with "test." before their names.
var goTestFlags = []string{
	"bench", "count", "coverprofile", "cpu", "failfast", "fullpath", "fuzz", "list", "parallel", "run", "short", "shuffle", "skip", "timeout",
}

// goTestArgs returns the user's arguments as the binary is to get them. It leaves out
// those that cannot work, and the error names the last of them.
func goTestArgs(p *model.Program) (args []string, err error) {
	given := p.Args
	if p.Package != nil {
		given = slices.Concat(p.Package.Args, given)
	}
	for _, arg := range given {
		// A flag with two dashes is not renamed, so that a package's own flag of that name can be set.
		if flag, _, _ := strings.Cut(arg, "="); arg == "-v" || strings.HasPrefix(flag, "-") && slices.Contains(goTestFlags, flag[1:]) {
			arg = "-test." + arg[1:]
		}
		if advice := whyRefused(arg); advice != "" {
			err = fmt.Errorf("Go tests cannot be given %s: %s", excerpt(arg), advice) //nolint:staticcheck // Go is a name
		} else if flagName(arg) != "test.v" { // the runner passes -test.v itself
			args = append(args, arg)
		}
	}
	return args, err
}

// flagName returns "" for an argument that is no flag.
func flagName(arg string) string {
	flag, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(flag, "-"), "=")
	return name
}

func whyRefused(arg string) string {
	switch flagName(arg) {
	case "test.run":
		return "choose tests with a filter, such as './...:TestOpen*' or store:TestOpen/empty"
	case "test.timeout":
		return "use --timeout, which limits each test"
	case "test.list", "h", "help":
		return `no test would run; "atfrun list" lists them`
	case "test.bench", "test.fuzz", "test.fuzzworker", "test.coverprofile":
		return `each test has a process of its own, so use "go test" for that`
	}
	return ""
}

// CheckArgs returns an error if one of the program's Args conflicts with a flag that the
// runner must pass, as -test.run does for a Go test. Each of its cases would then be broken.
func CheckArgs(p *model.Program) error {
	if p.Interface != model.GoTest {
		return nil
	}
	_, err := goTestArgs(p)
	return err
}

func hasSkipFlag(p *model.Program) bool {
	args, _ := goTestArgs(p)
	return slices.ContainsFunc(args, func(arg string) bool { return flagName(arg) == "test.skip" })
}

// WithAlarm adds the flag that makes a program end itself after alarm, and reports whether
// the program has such a flag. Only a Go package's tests do; they see it as t.Deadline.
func (i Invocation) WithAlarm(p *model.Program, alarm time.Duration) (_ Invocation, isSet bool) {
	if p.Package == nil {
		return i, false
	}
	i.Args = slices.Concat([]string{"-test.timeout=" + alarm.String()}, i.Args)
	return i, true
}
