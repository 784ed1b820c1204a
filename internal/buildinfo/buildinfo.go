// Package buildinfo says which version of atfrun is in this program.
package buildinfo

import (
	"runtime/debug"
	"strings"
)

// Version returns what the go command recorded, without the leading "v": the
// module's version under "go install" or as a dependency, and a pseudo-version in
// a checkout.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if number, ok := strings.CutPrefix(module.Version, "v"); ok && module.Path == "github.com/atfrun/atfrun" {
				return number
			}
		}
	}
	return "devel"
}
