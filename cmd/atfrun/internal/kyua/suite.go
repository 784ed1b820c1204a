package kyua

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
)

// A suiteLoader holds the options that name the suite that test, list and debug act on.
type suiteLoader struct {
	*invocation
	kyuafile, buildRoot string
}

func (k *invocation) newSuiteLoader() *suiteLoader {
	return &suiteLoader{invocation: k, kyuafile: "Kyuafile"}
}

func (l *suiteLoader) options(more ...getopt.Option) []getopt.Option {
	return append([]getopt.Option{
		{Long: "build-root", Argument: "path", Set: setPath(&l.buildRoot), Help: "Where the programs are, if not beside their Kyuafiles."},
		{Short: "k", Long: "kyuafile", Argument: "file", Set: setPath(&l.kyuafile), Help: "The top file of the suite (default: Kyuafile)."},
	}, more...)
}

// inSession returns a command's run function, which begins a session, loads the
// suite and calls run.
func (l *suiteLoader) inSession(run func(*session.Session, driver.Source) error) func([]string) error {
	return func(filters []string) error {
		// A shell starts a background job ignoring SIGINT, and scripts stop kyua with it all the same.
		l.ignoredSIGINT = signals.Unignore(syscall.SIGINT)
		s := session.Begin(l.warn)
		stopAnnouncing := announceInterrupt(s.Context())
		source, err := l.load(s.Context(), filters)
		if err == nil {
			err = run(s, source)
		}
		stopAnnouncing()
		return s.End(err)
	}
}

// announceInterrupt prints kyua's notice when ctx ends. Once stop has returned, the
// notice has been printed or never will be.
func announceInterrupt(ctx context.Context) (stop func()) {
	printed := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		fmt.Fprintln(outlet.Stderr(), "[-- Signal caught; please wait for cleanup --]")
		close(printed)
	})
	return func() {
		if !cancel() {
			<-printed
		}
	}
}

func (l *suiteLoader) load(ctx context.Context, filters []string) (source driver.Source, err error) {
	source.Settings.SlowAfter = new(time.Duration(0)) // kyua calls no case slow
	if source.Config, err = l.loadConfig(ctx); err != nil {
		return source, err
	}
	if source.Filter, err = suite.NewKyuaFilter(filters); err != nil {
		return source, err
	}
	source.Suite, err = suite.Load(ctx, l.kyuafile, suite.Options{BuildRoot: l.buildRoot, Output: l.stdout})
	if flushErr := l.stdout.Flush(); err == nil && flushErr != nil {
		return source, flushErr
	}
	if err != nil {
		return source, loadFailure(l.kyuafile, err)
	}
	return source, source.Suite.Configure(source.Config, nil)
}
