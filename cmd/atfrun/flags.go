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
// [driver.Settings] that names the command.
type settingFlags struct {
	// Plugins holds a struct that is made at run time and has only those fields.
	kong.Plugins
}

// declareFlags makes the flags. It must be called before the parser is built.
func (f *settingFlags) declareFlags(command string) {
	var fields []reflect.StructField
	for field := range setting.Fields(&driver.Settings{}) {
		if !field.IsFlagOf(command) {
			continue
		}
		tag := string(field.Tag)
		switch command {
		case "list":
			tag = strings.Replace(tag, `short:"v"`, "", 1) // as in kyua, list -v is --verbose
		case "exec":
			tag = strings.Replace(tag, fmt.Sprintf("group:%q", field.Tag.Get("group")), "", 1) // too few flags for headings
		}
		fields = append(fields, reflect.StructField{Name: field.Name, Type: field.TextType(), Tag: reflect.StructTag(tag)})
	}
	f.Plugins = kong.Plugins{reflect.New(reflect.StructOf(fields)).Interface()}
}

// settings returns what the command line gave.
func (f *settingFlags) settings(filters ...string) driver.Settings {
	settings := driver.Settings{Filters: filters}
	parsed := reflect.ValueOf(f.Plugins[0]).Elem()
	for field := range setting.Fields(&settings) {
		if flag := parsed.FieldByName(field.Name); flag.IsValid() {
			field.Value.Set(flag.Convert(field.Type))
		}
	}
	return settings
}

// loadSuite reads the suite. What its files print goes to stderr, to stay out of a
// command's output.
func loadSuite(s *session.Session, settings driver.Settings) (driver.Source, error) {
	return driver.Load(s.Context(), settings, outlet.Stderr())
}

type timingsFlag struct {
	Timings []string `group:"Choosing cases" sep:"none" placeholder:"DIR" help:"Balance the shards by the times in this stored run. Repeatable. Give every shard the same."`
}

// options returns the driver's options with the timings in them.
func (f *timingsFlag) options(settings driver.Settings) (options driver.Options, err error) {
	if len(f.Timings) > 0 && settings.Shard == nil {
		return options, exit.Usagef("--timings needs --shard")
	}
	options.Timings, err = history.Timings(f.Timings)
	return options, err
}
