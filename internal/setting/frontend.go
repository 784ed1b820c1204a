package setting

import "slices"

// A CommandLine is what atfrun's own commands tell package driver besides its settings.
type CommandLine struct {
	// Command says which keys of the project file apply: those that are its flags.
	Command Command
	// AfterDashes are the words after "--", which may be filters or arguments.
	AfterDashes []string
	// FrontEnd is as given. In a loaded Source it has the project file's values too.
	FrontEnd FrontEnd
}

// A Command is what a suite is loaded for.
type Command uint8

// The commands of atfrun that load a suite.
const (
	Test Command = iota
	List
	Debug
)

// String returns the command's name.
func (c Command) String() string { return []string{"test", "list", "debug"}[c] }

// FrontEnd holds the settings that the command acts on, and that package driver only
// reads from the project file. As in driver.Settings, one that is nil was not given,
// so an empty value on the command line sets aside the file's.
type FrontEnd struct {
	Timings     []string `name:"timings" commands:"test list" group:"Choosing cases" sep:"none" placeholder:"DIR" help:"Balance the shards, and start the longest cases first, by the times in this stored run. Repeatable. Give every shard the same."`
	RerunFailed *bool    `name:"rerun-failed" commands:"test" group:"Choosing cases" help:"Take the cases that last failed, or that a run did not reach."`
	RerunFrom   []string `name:"rerun-from" commands:"test" group:"Choosing cases" sep:"none" placeholder:"DIR" help:"The same, by this stored run alone. Repeatable, for shards."`

	Results *string `name:"results" short:"r" commands:"test" group:"Results" placeholder:"DIR" help:"Store the run in this new or empty directory. Default: among the user's runs."`
	JUnit   *string `name:"junit" commands:"test" group:"Results" placeholder:"FILE" help:"Write a JUnit report."`
	HTML    *string `name:"html" commands:"test" group:"Results" placeholder:"FILE" help:"Write a self-contained HTML report."`
	Events  *string `name:"events" commands:"test" group:"Results" placeholder:"FILE" help:"Write each event as a line of JSON as it happens. With -, to stdout, and the console moves to stderr."`
	Color   *string `name:"color" commands:"test debug" group:"Results" environ:"NO_COLOR" enum:"auto,always,never" placeholder:"WHEN" help:"auto, always or never. auto paints a terminal, unless NO_COLOR is set. Default: auto."`
}

// WithFrontEnd returns the fields of settings, and then those of front.
func WithFrontEnd[S any](settings *S, front *FrontEnd) []Field {
	return slices.AppendSeq(slices.Collect(Fields(settings)), Fields(front))
}
