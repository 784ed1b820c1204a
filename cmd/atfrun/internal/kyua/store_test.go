//go:build unix

package kyua

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/testdata/testenv"
)

const (
	onePassed = "Test cases: 1 total, 0 skipped, 0 expected failures, 0 broken, 0 failed\n"
	oneFailed = "Test cases: 1 total, 0 skipped, 0 expected failures, 0 broken, 1 failed\n"
)

func TestStoreIsNamedAsKyuas(t *testing.T) {
	b := ours(t, sampleSuite())
	b.expect("kyua test t:fail",
		"Results file id is TOP_suite.TIME\nResults saved to TOP/home/.kyua/store/results.TOP_suite.TIME.db\n")
	// The copy is whole, with no other file to lean on.
	b.expect("mkdir ../kept && cp -Rp ~/.kyua/logs ~/.kyua/store ../kept && rm -r ~/.kyua ~/.local && kyua report -r ../kept/store/*", oneFailed, "status 0")
	b.expect("cat ../kept/logs/kyua.????????-??????.log",
		" Command line: kyua test t:fail\n", " Started t:fail\n", " t:fail  ->  failed: why  [Ts]\n")
}

func TestLatestRun(t *testing.T) {
	b := ours(t, sampleSuite())
	atfrun := testenv.Atfrun(t)
	b.expect("kyua test t:fail; "+atfrun+" report", "t:fail  ->  failed: why", "status 0")
	b.expect(atfrun+" runs", "failed      TOP/suite\n")
	b.expect(atfrun+" test --rerun-failed", "t:fail  ->  failed: why", "status 1")
	b.expect(atfrun+" test t:pass >/dev/null; kyua report", onePassed, "Results read from TOP/home/.local/")
	b.expect("kyua test t:fail >/dev/null; kyua report", oneFailed, "Results read from TOP/home/.kyua/")
	b.expect("ln -s suite ../link; cd ../link; kyua report", oneFailed)
	b.expect(`TMPDIR=$HOME ATFRUN_STORE=/dev/null/no kyua test t:pass >/dev/null; kyua report`, onePassed)
	b.expect("rm -r ~/.kyua; kyua report", "kyua: E: No previous results file found for test suite TOP_suite.\nstatus 2")

	b.expect(`mkdir ../suite_sub; cp Empty ../suite_sub/Kyuafile; (cd sub; kyua test tap; cd ../../suite_sub; kyua test) >/dev/null
		cd sub; kyua report`, oneFailed)
	b.expect("rm -r ../suite_sub; cd sub; kyua report", oneFailed)
	b.expect(`kyua test t:pass >/dev/null; for last in ~/.kyua/store/*_suite.*; do :; done; : >"$last"; kyua report`,
		"kyua: E: the latest run of this suite cannot be read: ", "TIME.db is not a results file", "status 2")
}

func TestRunIsKeptWithoutAHome(t *testing.T) {
	b := ours(t, sampleSuite())
	b.expect(`export ATFRUN_STORE=$HOME/runs HOME=/dev/null; kyua test t:fail; kyua report`,
		"kyua: W: Cannot save the results in /dev/null/.kyua/store: ", oneFailed, "status 0")
	b.expect(`export TMPDIR=$HOME; unset HOME; kyua test t:pass; kyua report; ls $TMPDIR/kyua.*.log`,
		"Results saved to TOP/suite/results.TOP_suite.TIME.db\n", onePassed, "status 0")
}

func TestRunThatNoStoreTookIsStillTheLatest(t *testing.T) {
	b := ours(t, sampleSuite())
	// Permissions would not stop root, so the stores are away while the run is made.
	const failAway = `export TMPDIR=$PWD; kyua test t:pass >/dev/null
		mv ~ ../away; : >~; kyua test t:fail >out; rm ~; mv ../away ~; `
	b.expect(failAway+"kyua report", oneFailed)
	b.expect(failAway+`kyua report -r "$(sed -n 's/^Results file id is //p' out)"`, oneFailed)
	b.expect("export TMPDIR=$PWD; kyua test t:pass >/dev/null; kyua report", onePassed)
	b.expect("export TMPDIR=$PWD; rm -r ~/.kyua; kyua report", "No previous results file found")
	b.expect("export TMPDIR=$PWD; rm -r ~/.local; HOME=/dev/null kyua report", "No previous results file found")
}

func TestSpareStoreMustBeTheUsersOwn(t *testing.T) {
	b := ours(t, sampleSuite())
	const homeless = "export TMPDIR=$PWD HOME=/dev/null; "
	b.expect(homeless+"kyua test t:fail >/dev/null; kyua report", oneFailed)
	spoil := []string{`d=$(echo atfrun-runs-*); mv $d moved; ln -s moved $d`}
	if os.Geteuid() == 0 {
		spoil = append(spoil, `d=$(echo atfrun-runs-*); rm $d; mv moved $d; PATH=$PATH:/sbin:/usr/sbin chown 12345 $d`)
	}
	for _, command := range spoil {
		b.expect(homeless+command+"; kyua report", "No previous results file found")
		b.expect(homeless+"kyua test t:pass", "is not this user's directory", "status 2")
	}
}

func TestRunsOfTheFirstReleaseAreFound(t *testing.T) {
	b := ours(t, nil)
	must(t, os.CopyFS(filepath.Join(b.top, "home", ".local", "state", "atfrun"), os.DirFS("testdata/released")))
	for _, results := range []string{"tmp_suite1.20261231-093256-756726", "tmp_suite1", "/tmp/suite:1", "~/.local/state/atfrun/results.db"} {
		b.expect("kyua report --verbose -r "+results,
			"Standard output:\nkept output\n", "Test cases: 2 total, 0 skipped, 0 expected failures, 0 broken, 1 failed\n", "status 0")
	}
	b.expect("kyua report -r tmp_suite1.20261231-093256-756727", "No previous results file found", "status 2")
}

func TestStoreIsSharedWithARealKyua(t *testing.T) {
	theirs := testenv.Kyua(t)
	b := ours(t, sampleSuite())
	b.expect("kyua test t:pass >/dev/null; "+theirs+" test t:fail >out; cksum ~/.kyua/store/* >sums", "status 0")
	for _, command := range []string{"kyua report", "kyua report-junit", "kyua report-html", `kyua report -r "$(sed -n 's/^Results file id is \(.*\)\..*/\1/p' out)"`} {
		b.expect(command, " TOP/home/.kyua/store/results.TOP_suite.TIME.db is one of kyua's SQLite", "status 2")
	}
	const theirID = `"$(sed -n 's/^Results file id is //p' out)"`
	b.expect("kyua report -r "+theirID, "is one of kyua's SQLite results files", "status 2")
	b.expect("kyua test t:pass >/dev/null; kyua report", onePassed, "status 0")

	b.expect(theirs+" report", "file is not a database", "status 2")
	b.expect(theirs+" report -r "+theirID, oneFailed, "status 0")
	b.expect(`cksum $(cut -d ' ' -f 3 sums) | cmp - sums && `+theirs+" test t:pass && "+theirs+" report", onePassed, "status 0")
}

func TestLog(t *testing.T) {
	b := ours(t, sampleSuite())
	b.expect("echo old >log; kyua --logfile=log --loglevel=warning test t:pass nope >/dev/null; cut -d ' ' -f 2,4- log; test -e ~/.kyua/logs",
		"^W No test cases matched by the filter 'nope'\nstderr: ", "status 1")
	b.expect("kyua --logfile=a/b/log --loglevel=error list -k absent; cut -d ' ' -f 2,4-6 a/b/log", "^E Load of 'absent'\nstderr: ")
	b.expect("kyua --logfile=/dev/stdout list t:pass", "Command line: kyua --logfile=/dev/stdout list t:pass\nt:pass\n")
	b.expect("kyua --logfile=t/log list t:pass", "t:pass\nstderr: kyua: W: No log is kept: ", "status 0")

	// Another command's log of the same second is added to.
	dir := filepath.Join(b.top, "home", ".kyua", "logs")
	must(t, os.MkdirAll(dir, 0o755))
	for second := range 300 {
		name := "kyua." + time.Now().UTC().Add(time.Duration(second)*time.Second).Format(logTimeLayout) + ".log"
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("earlier\n"), 0o644))
	}
	b.expect(`kyua about >/dev/null; head -n 1 "$(grep -l 'kyua about' ~/.kyua/logs/*)"`, "^earlier\nstatus 0")
}

func TestRunIDsAreReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := "/" + rapid.String().Draw(t, "root")
		id := newRunID(root, time.UnixMicro(rapid.Int64Range(0, 1<<52).Draw(t, "start")))
		if got, ok := parseRunID(id.String()); !ok || got != id || strings.Contains(id.suite, "/") {
			t.Fatalf("%q was read as %q, %v", id, got, ok)
		}
		if _, ok := parseRunID(id.String() + rapid.StringN(1, 9, -1).Draw(t, "suffix")); ok {
			t.Fatalf("%q was accepted with a suffix", id)
		}
	})
}
