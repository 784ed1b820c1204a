//go:build unix

package differential

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestRequirements(t *testing.T) {
	s := newSuite(t)
	s.config = append(s.config, "test_suites.s.defined = ''")
	own, other := "unprivileged", "root"
	if os.Geteuid() == 0 {
		own, other = other, own
	}
	listed := map[string]string{
		"passed_all": `require.arch: x arch\nrequire.machine: machine\nrequire.config: defined\nrequire.files: / /dev/null\n` +
			`require.progs: sh /bin/sh /etc/passwd\nrequire.memory: 1.5m\nrequire.user: ` + own,
		"skipped_arch":             `require.arch: x y`,
		"skipped_machine":          `require.machine: arch`,
		"skipped_config":           `require.config: z defined a`,
		"skipped_no_user":          `require.config: unprivileged-user`,
		"skipped_user":             `require.user: ` + other,
		"skipped_file":             `require.files: /dev/null /no//such/`,
		"skipped_relative_file":    `require.files: Kyuafile`,
		"skipped_program":          `require.progs: no-such-program`,
		"skipped_absolute_program": `require.progs: /no/such`,
		"skipped_config_first":     `require.arch: x\nrequire.config: a\nrequire.files: /no/such`,
		"skipped_machine_first":    `require.files: /no/such\nrequire.machine: x\nrequire.user: ` + other,
		"skipped_without_cleanup":  `has.cleanup: true\nrequire.files: /no/such\nrequire.progs: /no/such`,
	}
	for name, properties := range listed {
		s.speaker(name, properties+`\n`, `passed\n`)
	}
	s.speaker("skipped_by_default", "", `passed\n`, "required_files='/no/such'")
	s.speaker("passed_default_replaced", `require.files: /\n`, `passed\n`, "required_files='/no/such'")
	s.script("plain", "skipped_plain", "", "allowed_platforms='x'")
	s.script("plain", "passed_disk", "", "required_disk_space='1k'")

	// The figure for what is free changes from one moment to the next.
	const noDisk = "skipped: Requires 90000.00T bytes of free disk space but only * available"
	s.script("plain", "disk", "", "required_disk_space='90000t'")
	deliberate := differences{"disk:main": {noDisk, noDisk}}
	if runtime.GOOS == "linux" {
		s.script("plain", "memory", "", "required_memory='900t'")
		deliberate["memory:main"] = difference{"passed", "skipped: Requires 900.00T bytes of physical memory but only * available"}
	}
	s.compare(len(listed)+4, deliberate)
}

func TestThisMachinesNames(t *testing.T) {
	s := newSuite(t)
	if runtime.GOOS != "linux" {
		t.Skip("the difference is Linux's")
	}
	machine := strings.TrimSpace(s.run("uname", "-m"))
	s.config = []string{"syntax(2)"}
	s.script("plain", "skipped_platform", "", "allowed_platforms='x'")
	s.script("plain", "architecture", "", "allowed_architectures='x'")
	// kyua has what "uname -p" said where it was built: on Debian, "unknown".
	s.compare(1, differences{"architecture:main": {
		"skipped: Current architecture '*' not supported", "skipped: Current architecture '" + machine + "' not supported",
	}})
}

func TestTimeoutOfZero(t *testing.T) {
	s := newSuite(t)
	s.config = []string{"syntax(2)"}
	s.script("plain", "unlimited", "sleep 1", "timeout=0")
	s.compare(0, differences{"unlimited:main": {"broken: Test case timed out", "passed"}})
}

func TestExclusiveCases(t *testing.T) {
	s := newSuite(t)
	s.parallelKyua = true
	s.config = append(s.config, fmt.Sprintf("test_suites.s.room = '%s'", t.TempDir()))
	const visit = `cd "$TEST_ENV_room"; : >$$; before=$(ls); sleep 0.2; after=$(ls); rm $$; `
	for i := range 3 {
		s.script("plain", fmt.Sprint("passed_sharing_", i), visit)
		s.script("plain", fmt.Sprint("passed_alone_", i), visit+`test "$before $after" = "$$ $$"`, "is_exclusive=true")
	}
	// The control: these two end only by running at once.
	for _, pair := range [][2]string{{"a", "b"}, {"b", "a"}} {
		s.script("plain", "passed_together_"+pair[0], fmt.Sprintf(
			`cd "$TEST_ENV_room"; : >.%s; until rm .%s; do sleep 0.05; done`, pair[0], pair[1]), "timeout=60")
	}
	s.compare(8, nil)
}

func TestUnprivilegedUser(t *testing.T) {
	testenv.Root(t)
	testenv.Peer(t, "atf-sh")
	s := newSuite(t)
	s.config = append(s.config, "unprivileged_user = 'nobody'")
	s.copy("atf", "t_user")
	s.script("plain", "passed_plain", `test "$(id -un)" = nobody && : >file`, "required_user='unprivileged'")

	private := t.TempDir()
	s.must(errors.Join(os.Chmod(private, 0o700), os.WriteFile(private+"/file", nil, 0o644)))
	s.script("plain", "private", "", "required_user='unprivileged'", "required_files='"+private+"/file'")
	s.compare(4, differences{"private:main": {"skipped: Required file '*' not found", "passed"}})
}
