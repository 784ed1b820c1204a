package main

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/atfrun/atfrun/internal/buildinfo"
)

// version is set by a release build: -ldflags "-X main.version=1.2.3".
var version string

func buildVersion() string { return cmp.Or(version, buildinfo.Version()) }

type versionCmd struct{}

func (*versionCmd) Help() string {
	return `Examples:
	atfrun --version`
}

func (*versionCmd) Run() error {
	return writeStdout(fmt.Sprintf("atfrun %s (%s, %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH))
}
