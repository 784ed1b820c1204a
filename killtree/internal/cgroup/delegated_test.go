package cgroup

import "testing"

func TestTransientUnitFile(t *testing.T) {
	const manager = "/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service"
	for dir, want := range map[string]string{
		manager + "/app.slice/run-r1.scope":                       "/run/user/1000/systemd/transient/run-r1.scope",
		manager + "/app.slice/_cpu.service":                       "/run/user/1000/systemd/transient/cpu.service",
		"/sys/fs/cgroup/system.slice/run-r1.scope":                "/run/systemd/transient/run-r1.scope",
		manager + "/app.slice":                                    "",
		manager + "/app.slice/run-r1.scope/payload":               "",
		manager + "/app.slice/box.scope/run-r1.scope":             "",
		"/sys/fs/cgroup/user.slice/user@100.service/run-r1.scope": "",
	} {
		if got := transientUnitFile(dir, 1000); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}

func TestSaysDelegate(t *testing.T) {
	for file, want := range map[string]bool{
		"[Scope]\nDelegate=yes\n":                         true,
		"[Scope]\nDelegate=yes\nDelegateControllers=io\n": true,
		"[Scope]\nDelegate=yes\nDelegate=no\n":            false,
		"[Unit]\nDescription=/bin/echo Delegate=yes\n":    false,
		"": false,
	} {
		if got := saysDelegate(file); got != want {
			t.Errorf("%q: got %v", file, got)
		}
	}
}
