//go:build linux || freebsd || netbsd

package stress

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed testdata/t_unruly
var unrulyProgram []byte

// useUnruly puts t_unruly in the place of t_mixed.
func (r *rig) useUnruly() { r.must(os.WriteFile(r.path("t"), unrulyProgram, 0o755)) }

// addToolUser adds a program that needs the built-in atf-sh and atf-check.
func (r *rig) addToolUser() {
	r.must(os.WriteFile(r.path("u"), []byte(`#!/usr/bin/env atf-sh
atf_test_case pass
pass_body() { atf_check true; atf-check true || atf_fail "no atf-check"; }
atf_init_test_cases() { atf_add_test_case pass; }
`), 0o755), os.WriteFile(r.path("Kyuafile"), []byte("syntax(2) test_suite('s') atf_test_program{name='t'} atf_test_program{name='u'}"), 0o644))
}

func (r *rig) clearMarks() {
	marks, _ := filepath.Glob(r.path("marks/*"))
	for _, mark := range marks {
		r.must(os.Remove(mark))
	}
}

// area returns the directory of the run that is going on.
func (r *rig) area() string {
	areas, _ := filepath.Glob(r.path("tmp/*"))
	if len(areas) != 1 {
		r.Fatalf("TMPDIR holds %q\n%s", areas, r.log())
	}
	return areas[0]
}

func with(cmd *exec.Cmd, env ...string) *exec.Cmd {
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// damages are shell commands. The first few are the ones that every test run tries.
var damages = []string{
	`rm -rf "$area"`,
	`chmod 0 "$area"`,
	`rm -rf "$area"/atf-tools`,
	`rm -rf "$area"/[0-9]*/*`,
	`chmod 0 "$area"/[0-9]*`,
	`rm -rf "$area"/*`,
	`rm -rf "$slot"`,
	`chmod 555 "$slot"`,
	`chmod 0 "$area"/atf-tools`,
	`rm "$area"/atf-tools/atf-check`,
	`rm "$area"/atf-tools/atf-check; echo >"$area"/atf-tools/atf-check`,
	`rm -rf "$area"; mkdir "$area"`,
	`rm -rf "$area"; : >"$area"`,
	`rm -rf "$area"; ln -s "$MARKS" "$area"`,
	`rm -rf "$slot"; ln -s "$MARKS" "$slot"`,
}

// wantCulprit checks that the named case alone is broken, and for that reason.
func (r *rig) wantCulprit(count int, culprit, damage string) {
	r.Helper()
	run := r.report()
	if len(run.Cases) != count || !run.Complete {
		r.Errorf("%s: %d results of %d\n%s", damage, len(run.Cases), count, r.log())
	}
	for _, c := range run.Cases {
		isBlamed := c.Verdict == "broken" && strings.Contains(c.Reason, "damaged the run's temporary directory")
		if c.ID == culprit && !isBlamed || c.ID != culprit && c.Verdict != "passed" {
			r.Errorf("%s: %s is %s: %s", damage, c.ID, c.Verdict, c.Reason)
		}
	}
	r.wantNothingLeft()
}

func (r *rig) surviveDamage(damages []string) {
	r.useUnruly()
	r.addToolUser()
	for _, damage := range damages {
		r.clearMarks()
		r.declare(0, "pass.0", "vandal.0", "pass.1")
		r.exits(1, with(r.test("--atf-sh", "builtin"), "DAMAGE="+damage))
		r.wantCulprit(4, "t:vandal.0", damage)

		r.clearMarks()
		r.declare(0, "daemon.0", "vandal.0")
		r.exits(1, with(r.test("--atf-sh", "builtin", "-j", "2"), "DAMAGE="+damage, "VICTIM=1"))
		r.wantCulprit(3, "t:vandal.0", damage+", beside another case")
		if !r.grown("damaged") || !r.grown("cleanups") {
			r.Errorf("%s: the damage was not done, or the marks were lost through a link", damage)
		}
	}
}

func TestCaseThatDamagesTheRunsDirectoryHurtsOnlyItself(t *testing.T) {
	asEachUser(t, func(r *rig) { r.surviveDamage(damages[:4]) })
}

func TestCleanerOfTemporaryFilesHurtsNoCase(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.useUnruly()
		r.addToolUser()
		r.declare(0, "daemon.0", "pass.0")
		cmd := r.test("--atf-sh", "builtin")
		r.must(cmd.Start())
		r.eventually("the case runs", func() bool { return r.grown("victim") })
		area := r.area()
		r.must(os.RemoveAll(area), os.WriteFile(r.path("marks/damaged"), nil, 0o666))
		r.exits(0, cmd)
		r.wantCulprit(3, "", "a cleaner")
		if cleanups, _ := os.ReadFile(r.path("marks/cleanups")); len(cleanups) != 2 || !strings.Contains(r.log(), area+" was removed while it ran") || !strings.Contains(r.log(), "retry: t:daemon.0, try 1 broken") {
			r.Errorf("want a cleanup after each of two runs, and a warning; got %d\n%s", len(cleanups), r.log())
		}
	})
}

func TestRemovalThatIsStillUnderWayHurtsNoCase(t *testing.T) {
	asEachUser(t, func(r *rig) {
		r.useUnruly()
		r.declare(0, "grazed.0")
		cmd := r.test()
		r.must(cmd.Start())
		r.eventually("the result is gone", func() bool { return r.grown("victim") })
		area := r.area()
		r.must(os.WriteFile(r.path("marks/damaged"), nil, 0o666), os.Rename(area, r.path("removed")))
		r.exits(0, cmd)
		r.wantCulprit(1, "", "a slow cleaner")
	})
}

func TestListingThatRemovesTheRunsDirectoryHurtsOnlyItself(t *testing.T) {
	asEachUser(t, (*rig).surviveListing)
}

func (r *rig) surviveListing() {
	r.useUnruly()
	r.addToolUser()
	r.declare(0, "pass.0")
	r.must(os.WriteFile(r.path("t.vandal"), nil, 0o644))
	r.exits(1, r.test("--atf-sh", "builtin"))
	r.wantCulprit(2, "t:__test_cases_list__", "a listing")
}

func TestTooManyCasesAreRefusedWhileListing(t *testing.T) { asEachUser(t, (*rig).refuseHugePlan) }

func (r *rig) refuseHugePlan() {
	// Long names reach the limit sooner than many cases would.
	const programs = 40
	suite := "syntax(2) test_suite('s')"
	for i := range programs {
		suite += fmt.Sprintf(" atf_test_program{name='p%d'}", i)
		r.must(os.WriteFile(r.path(fmt.Sprint("p", i)), []byte("#!/bin/sh\n: >\"$MARKS/${0##*/}\"\nexec cat \"${0%/*}/t.list\"\n"), 0o755))
	}
	r.must(os.WriteFile(r.path("Kyuafile"), []byte(suite), 0o644))
	var names []string
	for i := range 100 {
		names = append(names, fmt.Sprintf("%0100000d", i))
	}
	r.declare(0, names...)
	r.exits(2, r.test())
	listed, _ := filepath.Glob(r.path("marks/*"))
	if len(listed) > programs/2 || !strings.Contains(r.log(), "divide the run with --shard") {
		r.Errorf("%d of %d programs were listed\n%s", len(listed), programs, r.log())
	}
	r.wantNothingLeft()
}
