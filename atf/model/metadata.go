package model

import (
	"time"

	"github.com/atfrun/atfrun/atf/internal/enum"
)

// DefaultTimeout is the limit of a case whose metadata sets none.
const DefaultTimeout = 300 * time.Second

// Metadata holds the properties of a case. The zero value is the default of each.
type Metadata struct {
	Description string `json:"description,omitempty"`
	// Timeout is nil for [DefaultTimeout] and zero for no limit.
	Timeout    *time.Duration `json:"timeout_ns,omitempty"`
	HasCleanup bool           `json:"has_cleanup,omitempty"`
	// Exclusive cases run with no other case running.
	Exclusive bool `json:"is_exclusive,omitempty"`

	// ExecEnv names the execution environment; empty means the host.
	ExecEnv    string `json:"execenv,omitempty"`
	JailParams string `json:"execenv_jail_params,omitempty"`

	// The lists are sorted and hold no duplicates.
	Architectures []string `json:"allowed_architectures,omitempty"`
	Platforms     []string `json:"allowed_platforms,omitempty"`
	Configs       []string `json:"required_configs,omitempty"`
	Files         []string `json:"required_files,omitempty"`
	KernelModules []string `json:"required_kmods,omitempty"`
	Programs      []string `json:"required_programs,omitempty"`

	DiskSpace Size `json:"required_disk_space,omitempty"`
	Memory    Size `json:"required_memory,omitempty"`
	User      User `json:"required_user,omitzero"`

	// AsWritten holds the requirements as the listing spelled them, valid or not. It is
	// set only for the dialect [ATFRun]: atf-run checks the words of a list in the author's
	// order, and quotes them in its reasons.
	AsWritten struct {
		Architectures, Platforms, Configs, Files, Programs, User string
	} `json:"-"`

	// Custom holds the user's own properties, without their prefix.
	Custom map[string]string `json:"custom,omitempty"`
}

// Limit returns how long the body may run; 0 means without limit.
func (m *Metadata) Limit() time.Duration {
	if m.Timeout == nil {
		return DefaultTimeout
	}
	return *m.Timeout
}

// A Size is a number of bytes.
type Size uint64

// A User is the kind of account that a case must run as.
type User uint8

// The values of the required_user property.
const (
	AnyUser User = iota
	Root
	Unprivileged
)

var userNames = []string{"", "root", "unprivileged"}

// String returns the name under which the value is shown and stored.
func (u User) String() string { return enum.Name(userNames, u) }

// MarshalText implements [encoding.TextMarshaler].
func (u User) MarshalText() ([]byte, error) { return enum.Marshal(userNames, u) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (u *User) UnmarshalText(text []byte) error { return enum.Parse(u, "user", userNames, text) }
