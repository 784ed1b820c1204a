package driver_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/killtree"
)

// hostFlag makes the test binary a program that runs the suite, after the Init
// calls that the next argument names.
const hostFlag = "--be-a-host"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == hostFlag {
		os.Exit(host(strings.Fields(os.Args[2])))
	}
	driver.Init()
	os.Exit(m.Run())
}

func host(calls []string) int {
	for _, call := range calls {
		map[string]func(){"runner": runner.Init, "suite": suite.Init, "killtree": killtree.Init}[call]()
	}
	err := driver.Run(context.Background(), checks(), driver.Options{}, func(event model.Event) error {
		if finished, ok := event.(*model.CaseFinished); ok {
			fmt.Println(finished.Case, finished.Verdict)
		}
		return nil
	})
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func checks() driver.Settings { return driver.Settings{Kyuafile: "testdata", Config: "none"} }

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the suite needs a POSIX shell")
	}
}

func runHost(t *testing.T, calls string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(self, hostFlag, calls).CombinedOutput()
	return string(out), err
}

func TestAHostThatCallsTheOlderInitsGetsTrueVerdicts(t *testing.T) {
	needShell(t)
	out, err := runHost(t, "runner suite")
	if want := "t_checks:fails failed\nt_checks:passes passed\n"; out != want || err != nil {
		t.Errorf("got %v and\n%swant\n%s", err, out, want)
	}
}

func TestAHostThatForgotInitGetsNoVerdict(t *testing.T) {
	needShell(t)
	for _, calls := range []string{"", "suite", "suite killtree"} {
		out, err := runHost(t, calls)
		if err == nil || !strings.Contains(out, "must call driver.Init") || strings.Contains(out, "t_checks:") {
			t.Errorf("after the Init of %q: got %v and\n%s", calls, err, out)
		}
	}
}

// record runs the suite and returns its events. each, if not nil, sees them first.
func record(ctx context.Context, settings driver.Settings, each func(model.Event) error) (events []model.Event, err error) {
	err = driver.Run(ctx, settings, driver.Options{}, func(event model.Event) error {
		events = append(events, event)
		if each == nil {
			return nil
		}
		return each(event)
	})
	return events, err
}

func TestEventsComeInOrder(t *testing.T) {
	needShell(t)
	settings := checks()
	settings.Filters = []string{"t_checks:passes", "t_checks:absent"}
	events, err := record(t.Context(), settings, nil)
	var kinds []string
	for _, event := range events {
		kinds = append(kinds, reflect.TypeOf(event).Elem().Name())
	}
	want := []string{"RunStarted", "Warning", "RunPlanned", "CaseStarted", "CaseFinished", "RunFinished"}
	if err != nil || !slices.Equal(kinds, want) {
		t.Fatalf("got %v and %v, want %v", err, kinds, want)
	}
	if filter := events[1].(*model.Warning).Filter; filter == nil || *filter != "t_checks:absent" {
		t.Errorf("the warning does not name its filter: %+v", events[1])
	}
	if unmatched := events[2].(*model.RunPlanned).Unmatched; !slices.Equal(unmatched, settings.Filters[1:]) {
		t.Errorf("the plan's unmatched filters are %q", unmatched)
	}
}

func TestTheLastEventSaysWhyARunStopped(t *testing.T) {
	needShell(t)
	full := errors.New("the disk is full")
	for _, test := range []struct {
		name     string
		deadline *time.Duration
		onStart  func(context.CancelCauseFunc) error
		ending   model.Ending
		reason   string
		err      error
	}{
		{"nothing", nil, func(context.CancelCauseFunc) error { return nil }, model.Completed, "", nil},
		{"the deadline", new(time.Nanosecond), func(context.CancelCauseFunc) error { return nil }, model.OutOfTime, "after 1ns", nil},
		{"the context", nil, func(cancel context.CancelCauseFunc) error { cancel(errors.New("enough")); return nil }, model.Interrupted, "enough", nil},
		{"emit", nil, func(context.CancelCauseFunc) error { return full }, model.Aborted, full.Error(), full},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			settings := checks()
			settings.Deadline = test.deadline
			events, err := record(ctx, settings, func(event model.Event) error {
				if _, ok := event.(*model.CaseStarted); ok {
					return test.onStart(cancel)
				}
				return nil
			})
			last, ok := events[len(events)-1].(*model.RunFinished)
			if !errors.Is(err, test.err) || !ok || last.Ending != test.ending || last.Reason != test.reason {
				t.Errorf("got %v and %+v, want %v and %v, %q", err, events[len(events)-1], test.err, test.ending, test.reason)
			}
		})
	}
}

func TestSettingsThatMeanNothingAreRefused(t *testing.T) {
	for flag, settings := range map[string]driver.Settings{
		"--timeout-scale NaN": {TimeoutScale: new(math.NaN())},
		"--timeout-scale 0":   {TimeoutScale: new(0.0)},
		"--repeat 0":          {Repeat: new(0)},
		"--shard 3/2":         {Shard: &driver.Shard{Index: 3, Count: 2}},
		"--timeout -1s":       {Timeout: new(-time.Second)},
		"-j -1":               {Jobs: new(-1)},
		"--interface":         {Kyuafile: "testdata", Interface: new(model.TAP)},
	} {
		events, err := record(t.Context(), settings, nil)
		if _, ok := errors.AsType[setting.Error](err); !ok || !strings.Contains(err.Error(), flag) || len(events) > 0 {
			t.Errorf("%s: got %v and %d events", flag, err, len(events))
		}
	}
}

func TestTheRerunCommandHasWhatWasGiven(t *testing.T) {
	needShell(t)
	settings := checks()
	settings.Variables = []string{"token=s3cret"}
	settings.Timeout = new(time.Duration(0)) // given, though it is the type's zero
	settings.OutputLimit = new(model.Size(1_000_001))
	settings.Retries = new(2) // does not bear on a verdict
	source, err := driver.Load(t.Context(), settings, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	d, err := driver.New(source, driver.Options{Command: []string{"atfrun", "test"}})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	const want = "atfrun test -k testdata -c none -v token=%s --timeout 0s --output-limit 1000001"
	if got := strings.Join(d.RerunCommand(), " "); got != fmt.Sprintf(want, "s3cret") {
		t.Errorf("the command is %s", got)
	}
	var stored string
	err = d.Run(t.Context(), func(event model.Event) error {
		if started, ok := event.(*model.RunStarted); ok {
			stored = strings.Join(started.Rerun, " ")
		}
		return nil
	})
	if err != nil || stored != fmt.Sprintf(want, "...") {
		t.Errorf("got %v, and the stored command is %s", err, stored)
	}
}

func TestEverySettingIsDeclaredInFull(t *testing.T) {
	for field := range setting.Fields(&driver.Settings{}) {
		if slices.Contains([]string{"Filters", "CommandLine"}, field.Name) {
			continue // they are no flags
		}
		if kind := field.Type.Kind(); kind != reflect.Pointer && kind != reflect.String && kind != reflect.Slice {
			t.Errorf("%s is a %v, which cannot tell whether it was given", field.Name, kind)
		}
		if field.Tag.Get("name") == "" || field.Tag.Get("help") == "" || !field.IsFlagOf("test") {
			t.Errorf("%s lacks a name or help, or is no flag of test", field.Name)
		}
		if !field.TextType().ConvertibleTo(field.Type) {
			t.Errorf("%s cannot have the syntax of %v", field.Name, field.TextType())
		}
	}
}
