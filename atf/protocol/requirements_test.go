package protocol

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/atfrun/atfrun/atf/model"
)

func TestUnmet(t *testing.T) {
	const same = "the same"
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	name, absent := strings.TrimSuffix(filepath.Base(self), ".exe"), filepath.Join(t.TempDir(), "absent")
	machine := Machine{Architecture: "x86_64", Platform: "amd64", Root: true, Path: filepath.Dir(self), WorkDir: t.TempDir(), Memory: 1 << 30}
	type m = model.Metadata
	type list = []string
	for _, row := range []struct {
		needs        m
		kyua, atfRun string
	}{
		{m{}, "", same},
		{m{
			Configs: list{"empty"}, Architectures: list{"arm", "x86_64"}, Platforms: list{"amd64"}, ExecEnv: "host", User: model.Root,
			Files: list{self}, Programs: list{self, name}, Memory: 1 << 30, DiskSpace: 1,
		}, "", same},
		{m{Configs: list{"empty", "x"}}, "Required configuration property 'x' not defined", "Required configuration variable 'x' not defined"},
		{m{Architectures: list{"a"}, Configs: list{"x"}}, "Required configuration property 'x' not defined", "Requires the 'a' architecture"},
		{m{Architectures: list{"a", "b"}}, "Current architecture 'x86_64' not supported", "Requires one of the 'a b' architectures"},
		{m{Platforms: list{"a"}}, "Current platform 'amd64' not supported", "Requires the 'a' machine type"},
		{m{ExecEnv: "jail"}, "'jail' execenv is not supported or not allowed by the runtime user configuration", same},
		{
			m{User: model.Unprivileged},
			"Requires an unprivileged user but the unprivileged-user configuration variable is not defined",
			"Requires an unprivileged user and the 'unprivileged-user' configuration variable is not set",
		},
		{m{Files: list{absent}}, "Required file '" + absent + "' not found", same},
		{m{Files: list{"doc.go"}}, "Required file 'doc.go' not found", "Relative paths are not allowed when checking for a required file (doc.go)"},
		{m{Files: list{"."}}, "", "Relative paths are not allowed when checking for a required file (.)"},
		{m{Programs: list{absent}}, "Required program '" + absent + "' not found", "Required program '" + absent + "' not found in the PATH"},
		{m{Programs: list{"absent"}}, "Required program 'absent' not found in PATH", "Required program 'absent' not found in the PATH"},
		{m{Memory: 2 << 30}, "Requires 2.00G bytes of physical memory but only 1.00G available", "Not enough memory; needed 2147483648, available 1073741824"},
	} {
		if row.atfRun == same {
			row.atfRun = row.kyua
		}
		for dialect, want := range []string{model.Kyua: row.kyua, model.ATFRun: row.atfRun} {
			p := &model.Program{Dialect: model.Dialect(dialect), Metadata: row.needs, Variables: map[string]string{"empty": ""}}
			if got := Unmet(caseOf(p, "c"), machine); got != want {
				t.Errorf("dialect %d: got %q, want %q", dialect, got, want)
			}
		}
	}
}

func TestUnmetOnOtherMachines(t *testing.T) {
	dropping := model.Metadata{User: model.Unprivileged, Configs: []string{"unprivileged-user", "unprivileged_user"}}
	for _, row := range []struct {
		needs   model.Metadata
		machine Machine
		prefix  string
	}{
		{model.Metadata{User: model.Root}, Machine{}, "Requires root privileges"},
		{model.Metadata{User: model.Unprivileged}, Machine{}, ""},
		{dropping, Machine{Root: true, HasUnprivilegedUser: true}, ""},
		{model.Metadata{Memory: 1}, Machine{}, ""},
		{model.Metadata{}, Machine{ExecEnvs: []string{"jail"}}, "'host' execenv is not"},
		{model.Metadata{ExecEnv: "jail"}, Machine{ExecEnvs: []string{"jail"}}, "'jail' execenv is not"},
		{model.Metadata{ExecEnv: "jail"}, Machine{HasJails: true}, ""},
		{model.Metadata{ExecEnv: "jail"}, Machine{HasJails: true, ExecEnvs: []string{"jail"}}, ""},
		{model.Metadata{ExecEnv: "jail"}, Machine{HasJails: true, ExecEnvs: []string{"host"}}, "'jail' execenv is not"},
		{model.Metadata{ExecEnv: "zone"}, Machine{HasJails: true}, "'zone' execenv is not"},
		{model.Metadata{DiskSpace: 1 << 60}, Machine{WorkDir: t.TempDir()}, "Requires 1048576.00T bytes of free disk space but only "},
	} {
		got := Unmet(caseOf(&model.Program{Metadata: row.needs}, "c"), row.machine)
		if !strings.HasPrefix(got, row.prefix) || (got == "") != (row.prefix == "") {
			t.Errorf("%+v: got %q, want %q", row.needs, got, row.prefix)
		}
	}
}

func TestKernelModulesAreCheckedOnFreeBSDAlone(t *testing.T) {
	want := ""
	if runtime.GOOS == "freebsd" {
		want = "Required kmods are not loaded: no_a no_b."
	}
	// Every FreeBSD has a loaded file named kernel, and the module devfs built into it.
	p := &model.Program{Metadata: model.Metadata{KernelModules: []string{"devfs", "kernel", "no_a", "no_b"}}}
	if got := Unmet(caseOf(p, "c"), Machine{}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoRequirementsCostNothing(t *testing.T) {
	c, machine := caseOf(program(model.ATF, model.Kyua), "c"), ThisMachine()
	if allocations := testing.AllocsPerRun(10, func() { Unmet(c, machine) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestThisMachine(t *testing.T) {
	machine, host := ThisMachine(), ThisHost()
	if name, _ := os.Hostname(); host.Name != name || host.OS != runtime.GOOS || host.System == "" || host.Release == "" {
		t.Errorf("host %+v, named %q", host, name)
	}
	if machine.Architecture == "" || machine.Platform != host.Machine || machine.Memory == 0 {
		t.Errorf("machine %+v", machine)
	}
	// A container may be shown less than the kernel has.
	if other, err := mem.VirtualMemory(); err == nil && float64(machine.Memory) < 0.9*float64(other.Total) {
		t.Errorf("memory is %d, and gopsutil says %d", machine.Memory, other.Total)
	}
	free, err := freeSpace(machine.WorkDir)
	if err != nil {
		t.Fatal(err)
	}
	// Others write meanwhile, but a wrong unit is off by much more than this.
	if other, err := disk.Usage(machine.WorkDir); err == nil && math.Abs(math.Log2(float64(free)/float64(other.Free))) > 1 {
		t.Errorf("free space is %d, and gopsutil says %d", free, other.Free)
	}
}
