package msys

import (
	"os"
	"strings"
)

const (
	// exclusionsVariable lists the arguments that MSYS is not to rewrite. A star is all of them.
	exclusionsVariable = "MSYS2_ARG_CONV_EXCL"
	// savedVariable holds a star, and if the script has set exclusionsVariable, "=" and that
	// value. MSYS rewrites paths in the environment too, but not in a value with a star.
	savedVariable = "__atf_exclusions"
)

// Verbatim is shell code to put before a command. A native program then gets its
// arguments as they are written. That program must call [RestoreEnvironment].
const Verbatim = savedVariable + `="*${` + exclusionsVariable + `+=}${` + exclusionsVariable + `-}" ` + exclusionsVariable + `='*' `

// RestoreEnvironment undoes [Verbatim], so that what this program starts has the
// environment that the script gave it.
func RestoreEnvironment() {
	saved, ok := os.LookupEnv(savedVariable)
	if !ok {
		return
	}
	os.Unsetenv(savedVariable)
	if value, wasSet := strings.CutPrefix(saved, "*="); wasSet {
		os.Setenv(exclusionsVariable, value)
	} else {
		os.Unsetenv(exclusionsVariable)
	}
}
