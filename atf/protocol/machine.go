package protocol

import (
	"os"
	"runtime"

	"github.com/atfrun/atfrun/atf/model"
)

// A Machine is what a case's requirements are checked against.
type Machine struct {
	// Architecture and Platform are the system's own names, as in "uname -p" and
	// "uname -m", and not Go's.
	Architecture, Platform string
	// ExecEnvs are the execution environments that the user allows; none means all.
	ExecEnvs []string
	// HasJails says that the system has the execution environment "jail".
	HasJails bool
	// Root says that the runner has all privileges.
	Root bool
	// HasUnprivilegedUser says that an account is configured for cases that must not run as root.
	HasUnprivilegedUser bool
	// Path is the PATH that the case will have.
	Path string
	// WorkDir is the case's work directory, or the one that it will be made in.
	WorkDir string
	// Memory is the size of physical memory. If it is 0, any requirement holds.
	Memory model.Size
}

// ThisMachine describes the machine and user that the caller runs on and as.
func ThisMachine() Machine {
	platform := ThisHost().Machine
	return Machine{
		Architecture: architecture(platform),
		Platform:     platform,
		HasJails:     runtime.GOOS == "freebsd",
		Root:         isPrivileged(),
		Path:         os.Getenv("PATH"),
		WorkDir:      os.TempDir(),
		Memory:       physicalMemory(),
	}
}

// ThisHost describes this machine in the terms of uname.
func ThisHost() model.Host { return uname() }
