package machine

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestThisIsFilledIn(t *testing.T) {
	if m := This(); m.System == "" || m.Kernel == "" || m.CPUs < 1 || m.Privileges == "" {
		t.Errorf("This() = %+v", m)
	}
}

func TestThisAgreesWithUname(t *testing.T) {
	m := This()
	out, err := exec.Command("uname", "-sr").Output()
	if err != nil || m.OS == "windows" {
		t.Skip("there is no uname for this kernel")
	}
	if got, want := m.System+" "+m.Kernel, strings.TrimSpace(string(out)); got != want {
		t.Errorf("kernel = %q, want %q", got, want)
	}
}

func TestLabelsAreDistinct(t *testing.T) {
	root := Info{System: "Linux", Kernel: "6.1.0-40-cloud-amd64", Privileges: "root"}
	user := Info{System: "Linux", Kernel: "6.1.0-40-cloud-amd64", Privileges: "user"}
	wine := Info{System: "Wine", Kernel: "8.0", Privileges: "administrator"}
	got := Labels([]Info{root, user, wine, root})
	want := []string{"Linux 6.1.0 root #1", "Linux 6.1.0 user", "Wine 8.0", "Linux 6.1.0 root #4"}
	if !slices.Equal(got, want) {
		t.Errorf("Labels = %q, want %q", got, want)
	}
}
