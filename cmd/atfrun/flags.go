package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/internal/setting"
)

// settingFlags gives a command that embeds it a flag for each field of
// [driver.Settings] and [setting.FrontEnd] that names the command.
type settingFlags struct {
	// Plugins holds a struct that is made at run time and has only those fields.
	kong.Plugins
	// afterDashes are the words after "--".
	afterDashes []string
}

// declareFlags makes the flags. It must be called before the parser is built.
func (f *settingFlags) declareFlags(command string) {
	var fields []reflect.StructField
	for _, field := range setting.WithFrontEnd(&driver.Settings{}, &setting.FrontEnd{}) {
		if !field.IsFlagOf(command) {
			continue
		}
		tag := string(field.Tag)
		switch {
		case command == "list":
			tag = strings.Replace(tag, `short:"v"`, "", 1) // as in kyua, list -v is --verbose
		case command == "exec", command == "debug" && field.Name == "Color":
			tag = strings.Replace(tag, fmt.Sprintf("group:%q", field.Tag.Get("group")), "", 1) // too few flags for headings
		}
		fields = append(fields, reflect.StructField{Name: field.Name, Type: field.TextType(), Tag: reflect.StructTag(tag)})
	}
	f.Plugins = kong.Plugins{reflect.New(reflect.StructOf(fields)).Interface()}
}

func (f *settingFlags) takeAfterDashes(words []string) { f.afterDashes = words }

// given returns what the command line gave.
func (f *settingFlags) given() (settings driver.Settings, front setting.FrontEnd) {
	parsed := reflect.ValueOf(f.Plugins[0]).Elem()
	for _, field := range setting.WithFrontEnd(&settings, &front) {
		if flag := parsed.FieldByName(field.Name); flag.IsValid() {
			field.Value.Set(flag.Convert(field.Type))
		}
	}
	return settings, front
}

// settings returns what the command line gave, in the form that the driver takes.
func (f *settingFlags) settings(filters ...string) driver.Settings {
	settings, front := f.given()
	settings.Filters, settings.CommandLine = filters, setting.CommandLine{AfterDashes: f.afterDashes, FrontEnd: front}
	return settings
}

// load reads the suite, and returns the front end's settings with it. What the suite's
// files print goes to stderr, to stay out of a command's output.
func (f *settingFlags) load(s *session.Session, settings driver.Settings) (driver.Source, setting.FrontEnd, error) {
	source, err := driver.Load(s.Context(), settings, outlet.Stderr())
	return source, source.Settings.CommandLine.FrontEnd, err
}

// optionsWithTimings returns the driver's options with the timings in them. Timings that
// only the project file names are not read unless the run has shards.
func (f *settingFlags) optionsWithTimings(source driver.Source, front setting.FrontEnd) (options driver.Options, err error) {
	if source.Settings.Shard == nil {
		if _, given := f.given(); len(given.Timings) == 0 {
			return options, nil
		}
		if source.Settings.CommandLine.Command == setting.List || !hasChosenJobs(source) {
			return options, exit.Usagef("--timings needs --shard, or a run with -j")
		}
	}
	options.Timings, err = history.Timings(front.Timings)
	return options, err
}
