//go:build unix

package kyua

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The commands of a script run in order, in one directory.
var scripts = map[string]string{
	"usage": `
		kyua
		kyua nonsense
		kyua --nonsense test
		kyua --loglevel=loud list
		kyua --loglevel
		kyua -v a test
		kyua -v a= test
		kyua -v =b test
		kyua test -v a=b
		kyua test --kyuafile
		kyua list -k ''
		kyua list --verbose=1
		kyua debug
		kyua debug t
		kyua debug t:a t:b
		kyua report-junit x
		kyua report-html x
		kyua about x
		kyua about version x
		kyua help nonsense
		kyua help test | grep -c -e '^Usage: kyua ' -e '-k file, --kyuafile=file' -e '--build-root=path' -e '-r file, --results-file=file'
		kyua about version | awk 'NR == 1 { print $1, $3 }'`,
	"list": `
		kyua list
		kyua list -v
		kyua --loglevel=debug --logfile=log list --verb sub/ t:pass && test -f log
		kyua list -vk sub/Kyuafile
		kyua list -k src/Kyuafile --build-root sub
		kyua list -- sub/p:main
		kyua list t -v ./t . 't*' bad:x
		kyua list sub sub/p
		kyua list t t/
		kyua list /t
		kyua list t:
		kyua list -k absent`,
	"test": `
		kyua test
		kyua test t:pass t:skip t:xfail
		kyua test sub/p nope
		kyua test nope
		kyua test -k Empty
		ln -s suite/sub ../link && cd ../link && kyua test
		kyua test --kyuafile=src/Kyuafile --build-root=sub
		kyua --config=my.conf -v test_suites.s.c=d=e test t:vars
		kyua -v parallelism=3 test | sort
		mkdir 'a:b c' && cp Empty 'a:b c/Kyuafile' && cd 'a:b c' && kyua test && kyua report
		ls ~/.kyua ~/.kyua/store; ls ~/.kyua/logs | tr 0-9 N | uniq
		kyua test -r r.db sub/p && test -f r.db -a -s r.db
		kyua test -r r.db
		rm -f r.db && : >r.db && kyua test --results-file=r.db t:fail`,
	"debug": `
		kyua debug t:pass
		kyua debug t:fail
		kyua debug t:nope
		kyua debug nope:main
		kyua debug bad:__test_cases_list__
		kyua debug -k sub/Kyuafile tap:main
		kyua debug --stdout=o --stderr=e t:pass; cat o e
		echo kept >o; kyua debug --stdout=o t:nope; cat o
		kyua debug --stdout=o t:skip; cat o
		kyua -c my.conf debug t:vars`,
	"report": `
		kyua report
		kyua report -r nope
		kyua report-junit -r sub/nope
		kyua test >out; kyua report
		kyua report --results-filter=passed,failed,passed t
		kyua report --results-filter= sub nope
		kyua report --results-filter=nope
		kyua report --verbose --results-filter= bad sub/tap t | sed -n '/^===> bad/,$p'
		kyua report --output=text t:skip; cat text
		kyua test t:pass >/dev/null; kyua report -r "$(sed -n 's/^Results file id is //p' out)"
		kyua report -r "$(sed -n 's/^Results saved to //p' out)" | tail -2
		kyua report -r "$(sed -n 's/^Results file id is \(.*\)\..*/\1/p' out)"
		kyua test -r r.db t:fail >/dev/null; cp r.db copy && rm -f r.db && kyua report -r copy
		kyua report -r LATEST
		kyua test -k sub/Kyuafile >/dev/null; cd sub && kyua report
		kyua test -k Empty >/dev/null; kyua report`,
	"documents": `
		kyua test -r r.db >/dev/null
		kyua report-junit -r r.db | grep -o -e '<testcase classname="[^"]*" name="[^"]*"' -e '<failure' -e '<error'
		kyua report-junit -r r.db --output=j.xml && grep -c '<testcase ' j.xml
		kyua report-html -r r.db | tail -1; test -s html/index.html
		kyua report-html -r r.db
		touch html/stale; kyua report-html -r r.db --force --results-filter=passed | tail -1; test -e html/stale
		kyua report-html -r r.db --output=pages | tail -1`,
	"config": `
		kyua -c my.conf config
		kyua config platform parallelism
		kyua -v architecture=a -v parallelism=4 -v unknown=1 -v unprivileged_user=0 -v test_suites.a-b.c.d=e config
		kyua config parallelism nope test_suites
		kyua -v parallelism=0 config
		kyua -v parallelism=x config
		kyua -v unprivileged_user=no-such-user config
		kyua -v test_suites..b=1 config
		kyua -c absent config
		mkdir etc && cp my.conf etc/kyua.conf && kyua config
		echo 'syntax("config", 1) platform = "home"' >home.conf; mkdir -p ~/.kyua; cp home.conf ~/.kyua/kyua.conf; kyua config platform test_suites.s.a
		kyua --config=none config platform`,
}

func TestCommandLineAgreesWithKyua(t *testing.T) {
	for name, script := range scripts {
		// Both are laid out before any test starts a process, which could hold a script open for writing.
		theirs, mine := debians(t, sampleSuite()), ours(t, sampleSuite())
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for command := range strings.SplitSeq(strings.TrimSpace(script), "\n") {
				// That setting is newer than Debian's kyua.
				got := strings.Replace(mine.run(command), "execenvs = host\n", "", 1)
				if diff := cmp.Diff(theirs.run(command), got); diff != "" {
					t.Errorf("%s (-kyua +atfrun):\n%s", strings.TrimSpace(command), diff)
				}
			}
		})
	}
}
