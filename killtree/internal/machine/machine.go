// Package machine describes the computer that a measurement was taken on.
//
// The description is meant to be published, so it names no host and no user.
package machine

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// Info describes a machine, for judging a result. A field that could not be read is empty.
type Info struct {
	// OS and Arch are Go's names for what the program was built for.
	OS   string `json:"os"`
	Arch string `json:"arch"`
	// System and Kernel are the name and release of what handles the system calls. Under
	// Wine they are "Wine" and Wine's version, never Windows.
	System string `json:"system"`
	Kernel string `json:"kernel"`
	// Distribution is the operating system's product name; for Wine, the host's kernel.
	Distribution string `json:"distribution,omitempty"`
	CPU          string `json:"cpu,omitempty"`
	CPUs         int    `json:"cpus"`
	// Virtual lists the signs of a virtual machine or container. Finding none
	// does not prove bare metal.
	Virtual string `json:"virtual,omitempty"`
	// Privileges is "root", "administrator" or "user".
	Privileges string `json:"privileges"`
}

// This describes the running machine.
func This() Info {
	info := Info{OS: runtime.GOOS, Arch: runtime.GOARCH, System: runtime.GOOS, CPUs: runtime.NumCPU(), Privileges: "user"}
	describe(&info)
	info.CPU = strings.Join(strings.Fields(info.CPU), " ")
	return info
}

// Label is a name short enough for a column heading, such as "Linux 6.1.0".
func (i Info) Label() string {
	release, _, _ := strings.Cut(i.Kernel, "-")
	release, _, _ = strings.Cut(release, "+")
	return strings.TrimSpace(i.System + " " + release)
}

// String is the whole description on one line.
func (i Info) String() string {
	parts := []string{strings.TrimSpace(i.System + " " + i.Kernel), i.Arch, fmt.Sprintf("%d × %s", i.CPUs, cmp.Or(i.CPU, "CPU"))}
	if i.Virtual != "" {
		parts = append(parts, i.Virtual)
	}
	return strings.Join(append(parts, "as "+i.Privileges), ", ")
}

// A Fact is one line of a description.
type Fact struct{ Name, Value string }

// Facts is the description as a list, with the same names in the same order
// for every machine.
func (i Info) Facts() []Fact {
	return []Fact{
		{"Kernel", strings.TrimSpace(i.System + " " + i.Kernel)},
		{"System", cmp.Or(i.Distribution, "unknown")},
		{"Built for", i.OS + "/" + i.Arch},
		{"CPU", cmp.Or(i.CPU, "unknown")},
		{"CPUs", strconv.Itoa(i.CPUs)},
		{"Virtualisation", cmp.Or(i.Virtual, "unknown")},
		{"Privileges", i.Privileges},
	}
}

// Labels gives each machine a heading that no other has. Machines with the
// same Label are told apart by their privileges, or else by their position.
func Labels(machines []Info) []string {
	labels := make([]string, len(machines))
	for n, m := range machines {
		labels[n] = m.Label()
		for _, other := range machines {
			if other.Label() == m.Label() && other.Privileges != m.Privileges {
				labels[n] += " " + m.Privileges
				break
			}
		}
	}
	uses := map[string]int{}
	for _, label := range labels {
		uses[label]++
	}
	for n, label := range labels {
		if uses[label] > 1 {
			labels[n] = fmt.Sprintf("%s #%d", label, n+1)
		}
	}
	return labels
}
