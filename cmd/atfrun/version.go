package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by a release build: -ldflags "-X main.version=1.2.3".
var version string

// buildVersion falls back on what the go command recorded: the module's version
// under "go install", and a pseudo-version in a checkout.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}

type versionCmd struct{}

func (*versionCmd) Help() string {
	return `Examples:
	atfrun --version`
}

func (*versionCmd) Run() error {
	return emit(fmt.Sprintf("atfrun %s (%s, %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH))
}
