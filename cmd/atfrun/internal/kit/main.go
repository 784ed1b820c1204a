// Kit is the program "run" in the folder that .ci/kit makes. On a machine without Go, it
// runs the tests and the survey (atfrun strategies, probe and bench). The folder holds:
//
//	atfrun      the command
//	parts       what there is to run, one a line: packages, and "survey"
//	tests/      PACKAGE.test for each package
//	programs/   what the tests would otherwise build, by package
//	src/        the sources, for the files that tests read
//
// It does not use killtree, which is what is being tested.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/internal/realpath"
)

const usage = `Usage: run [FLAG...] [PART...]

Run atfrun's tests and its survey of this machine. A PART is a package such as
atf/shell, a tree of them such as killtree/..., or survey; by default all are run.
The exit status is 0 if nothing failed, 1 if something did, and 2 if nothing could be run.

`

type options struct {
	parts     []string
	noSurvey  bool
	name      string
	results   string
	timeout   time.Duration
	testFlags []string
	// filtered is set if the flags choose among the tests, so that a package may have none.
	filtered bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := 2
	self, err := os.Executable()
	if err == nil {
		self, err = realpath.Of(self)
	}
	if err == nil {
		code, err = run(ctx, filepath.Dir(self), os.Args[1:], os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "run:", err)
	}
	stop()
	os.Exit(code)
}

func run(ctx context.Context, dir string, args []string, out io.Writer) (code int, err error) {
	o, err := parseOptions(args, out)
	if errors.Is(err, flag.ErrHelp) {
		return 0, nil
	}
	if err != nil {
		return 2, err
	}
	parts, err := chooseParts(dir, o)
	if err != nil {
		return 2, err
	}
	k, err := openKit(dir, o)
	if err != nil {
		return 2, err
	}
	defer k.close()

	fmt.Fprintf(out, "%s/%s, user %d; logs are in %s\n", runtime.GOOS, runtime.GOARCH, os.Geteuid(), k.results)
	var all []result
	for _, part := range parts {
		if ctx.Err() != nil {
			all = append(all, result{part: part, verdict: failed, text: "not run: interrupted"})
			continue
		}
		fmt.Fprintf(out, "%-42s ", part)
		began := time.Now()
		results := k.runPart(ctx, part)
		fmt.Fprintf(out, "%4.0f s  %s\n", time.Since(began).Seconds(), counts(results))
		all = append(all, results...)
	}
	if o.filtered && !slices.ContainsFunc(all, func(r result) bool { return r.part != surveyPart }) && !slices.Equal(parts, []string{surveyPart}) {
		all = append(all, result{part: "run", verdict: failed, text: "no test matches " + strings.Join(o.testFlags, " ")})
	}
	text := summary(all)
	err = os.WriteFile(filepath.Join(k.results, "summary.txt"), []byte(text), 0o644)
	fmt.Fprint(out, "\n", text)
	if err != nil || count(all, failed) > 0 {
		return 1, err
	}
	return 0, nil
}

func parseOptions(args []string, out io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&o.noSurvey, "no-survey", false, "leave out the survey")
	flags.StringVar(&o.name, "name", runtime.GOOS+"-"+runtime.GOARCH, "the `name` of this machine in the survey's files")
	flags.StringVar(&o.results, "results", "", "keep the logs and the survey in `directory`; by default in a new one in the kit")
	flags.DurationVar(&o.timeout, "test.timeout", 30*time.Minute, "the time allowed to each package and to each step of the survey")
	flags.Bool("test.short", false, "leave out the slow tests that no user or system affects")
	flags.String("test.run", "", "run only the tests that match `regexp`")
	flags.String("test.skip", "", "leave out the tests that match `regexp`")
	flags.Uint("test.count", 1, "run each test `n` times")
	flags.Uint("test.parallel", 0, "run up to `n` tests of a package at once; by default one for each processor")
	for len(args) > 0 && err == nil {
		if err = flags.Parse(args); err == nil && flags.NArg() > 0 {
			o.parts, args = append(o.parts, flags.Arg(0)), flags.Args()[1:]
		} else {
			args = nil
		}
	}
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(out, usage)
		flags.SetOutput(out)
		flags.PrintDefaults()
	}
	if err == nil && o.timeout <= 0 {
		err = fmt.Errorf("-test.timeout %v: want a positive time, such as 10m", o.timeout)
	}
	flags.Visit(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, "test.") && f.Name != "test.timeout" {
			o.testFlags = append(o.testFlags, "-"+f.Name+"="+f.Value.String())
		}
		o.filtered = o.filtered || f.Name == "test.run" || f.Name == "test.skip"
	})
	return o, err
}

// chooseParts returns the parts that were asked for, in the kit's order.
func chooseParts(dir string, o options) ([]string, error) {
	list, err := os.ReadFile(filepath.Join(dir, "parts"))
	if err != nil {
		return nil, err
	}
	parts := strings.Fields(string(list))
	for _, pattern := range o.parts {
		if !slices.ContainsFunc(parts, func(part string) bool { return matches(pattern, part) }) {
			return nil, fmt.Errorf("this kit has no part %s; it has %s", pattern, strings.Join(parts, " "))
		}
	}
	parts = slices.DeleteFunc(parts, func(part string) bool {
		asked := len(o.parts) == 0 || slices.ContainsFunc(o.parts, func(pattern string) bool { return matches(pattern, part) })
		return !asked || o.noSurvey && part == surveyPart
	})
	if len(parts) == 0 {
		return nil, errors.New("there is nothing to run")
	}
	return parts, nil
}

// matches reads a pattern as the go command does.
func matches(pattern, part string) bool {
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
	if above, tree := strings.CutSuffix(pattern, "..."); tree {
		return part != surveyPart && strings.HasPrefix(part+"/", above)
	}
	return part == pattern
}
