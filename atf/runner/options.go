package runner

import (
	"cmp"
	"context"
	"io"
	"math"
	"time"

	"github.com/atfrun/atfrun/atf/internal/enum"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// Options say how cases are run. The zero value runs them one at a time, as kyua does.
type Options struct {
	Strategy killtree.Strategy
	// Jobs is how many cases may run at once.
	Jobs  int
	Shell shell.Mode

	// Architecture and Platform replace this machine's names in requirements.
	Architecture, Platform string
	// ExecEnvs are the execution environments that are allowed; none means all.
	ExecEnvs []string
	// UnprivilegedUser is the name or number of the account that root runs cases
	// as if they ask for that. The default is the variable unprivileged-user.
	UnprivilegedUser string

	// Timeout and CleanupTimeout replace every case's own limit; 0 is none.
	Timeout, CleanupTimeout *time.Duration
	// TimeoutScale multiplies every limit, unless it is 0.
	TimeoutScale float64
	// Grace is the time between SIGTERM and the kill. At 0 no SIGTERM is sent.
	Grace time.Duration
	// SlowAfter is when a running case is first called slow; 0 is never.
	SlowAfter time.Duration
	// OutputLimit is the size that ends a case whose stdout or stderr passes it.
	// The default is 2 GiB.
	OutputLimit model.Size
	// IdleTimeout ends a case whose tree has printed nothing and used next to no
	// processor time for this long, unless it expects to time out. 0 is never.
	IdleTimeout time.Duration
	// MaxMemory and MaxProcesses bound a case's whole tree; 0 is no limit.
	MaxMemory    model.Size
	MaxProcesses int

	Leaks LeakPolicy
	// Expected matches the helper processes that are killed without being counted as leaks.
	Expected []*proclist.Matcher
	// OnTimeout is a command to run for each process of a hung tree, before the
	// kill. "{pid}" and "{exe}" are replaced; without "{pid}" the pid is appended.
	OnTimeout []string
	// NoStacks leaves out where each process of a hung tree was.
	NoStacks bool
	Keep     KeepPolicy
	// Attach holds globs that are added to each [model.Program.Attach].
	Attach []string

	// Retries is how often a case with a bad verdict is run again.
	Retries int
	// FailFast starts nothing more after a bad verdict.
	FailFast bool
	// Rounds is how often the whole selection runs; 0 is once.
	Rounds int
	// UntilFailure repeats the selection until a bad verdict, or for Rounds.
	UntilFailure bool

	// GoFlags are given to "go test" when it builds the programs that are Go packages.
	GoFlags []string
	// Building is called before that build, with the number of packages.
	Building func(packages int)

	// Fixtures are those that cases may name in [model.Sharing.Needs].
	Fixtures []model.Fixture
	// ForCase returns the options for one case, or nil if they are these. Only the limits,
	// the treatment of hangs and leaks, Keep, Attach and Retries are taken from what it returns. It
	// may be called from several goroutines at once, and more than once for a case.
	ForCase func(model.Case) *Options

	// Stdout and Stderr get a copy of each case's and fixture's output as it is written.
	// Each is called by one goroutine at a time.
	Stdout, Stderr io.Writer
	// Listed is called with each program's cases as soon as they are known, perhaps from
	// several goroutines at once, and returns those to keep. An error ends the listing.
	Listed func([]model.Case) ([]model.Case, error)
	// BeforeCase is called before each attempt, which starts when it returns. It must
	// return when ctx ends. With it, a receiver of events that has fallen behind can
	// hold new cases back; by blocking it would also hold up the results of others.
	BeforeCase func(ctx context.Context)
	// BeforeCleanup is called after each body, even of a case that has no cleanup
	// routine. The case goes on when it returns.
	BeforeCleanup func(ctx context.Context, workDir string, body model.Outcome)
}

const (
	defaultOutputLimit = 2 << 30
	// shortestListingLimit keeps a tight Timeout from breaking programs that are
	// slow to list because they have many cases.
	shortestListingLimit = 5 * time.Second
)

// forCase returns the options that govern a case.
func (o *Options) forCase(c model.Case) *Options {
	if o.ForCase == nil {
		return o
	}
	own := o.ForCase(c)
	if own == nil {
		return o
	}
	merged := *own
	merged.OutputLimit = cmp.Or(own.OutputLimit, defaultOutputLimit)
	merged.Stdout, merged.Stderr, merged.BeforeCleanup = o.Stdout, o.Stderr, o.BeforeCleanup
	return &merged
}

// limit applies an override and the scale to a limit. Zero stays no limit.
func (o *Options) limit(own time.Duration, override *time.Duration) time.Duration {
	if override != nil {
		own = *override
	}
	if own == 0 || o.TimeoutScale <= 0 {
		return own
	}
	return time.Duration(max(1, min(float64(own)*o.TimeoutScale, math.MaxInt64/2)))
}

// keeps reports whether a work directory is to be kept.
func (o *Options) keeps(isBad bool) bool { return o.Keep == KeepAll || o.Keep == KeepFailed && isBad }

func (o *Options) treeLimits() treewatch.Limits {
	return treewatch.Limits{
		Limits: killtree.Limits{Memory: uint64(o.MaxMemory), Processes: o.MaxProcesses}, Idle: o.limit(o.IdleTimeout, nil),
	}
}

func (o *Options) listingLimit() time.Duration {
	limit := model.DefaultTimeout
	if o.Timeout != nil {
		if limit = *o.Timeout; limit != 0 {
			limit = max(limit, shortestListingLimit)
		}
	}
	return o.limit(limit, nil)
}

// A LeakPolicy says how to treat processes that outlive their case. They are killed
// under every policy.
type LeakPolicy uint8

const (
	// LeaksReport names them, and changes no verdict.
	LeaksReport LeakPolicy = iota
	// LeaksFail also makes a good verdict a failure, as it does if a process cannot be killed.
	LeaksFail
	// LeaksIgnore does not look for them.
	LeaksIgnore
)

var leakPolicyNames = []string{"report", "fail", "ignore"}

// String returns the name that UnmarshalText reads.
func (p LeakPolicy) String() string { return enum.Name(leakPolicyNames, p) }

// UnmarshalText reads "report", "fail" or "ignore".
func (p *LeakPolicy) UnmarshalText(text []byte) error {
	return enum.Parse(p, "policy", leakPolicyNames, text)
}

// A KeepPolicy says whose work directories are kept.
type KeepPolicy uint8

// The values of KeepPolicy.
const (
	KeepNone KeepPolicy = iota
	KeepFailed
	KeepAll
)

// UnmarshalText reads "none", "failed" or "all".
func (p *KeepPolicy) UnmarshalText(text []byte) error {
	return enum.Parse(p, "policy", []string{"none", "failed", "all"}, text)
}
