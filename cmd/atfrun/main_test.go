package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// The test binary is also atfrun and fixture, which are on the scripts' PATH.
func TestMain(m *testing.M) {
	switch name, args := calledAs(os.Args); {
	case name == "fixture":
		fixtureMain()
		return
	case os.Getenv(inScript) != "", len(args) > 0 && !strings.HasPrefix(args[0], "-test"):
		// atfrun runs itself again under names that testscript does not know.
		main()
	}
	// A signal that we were told to ignore would stay ignored in our children,
	// unless we handle it.
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	testenv.LeaveGitHub()
	testscript.Main(m, map[string]func(){"atfrun": main, "fixture": fixtureMain})
}

const inScript = "ATFRUN_TEST_IN_SCRIPT"

func TestScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(repository, "testdata", "script"),
		RequireExplicitExec: true,
		Cmds:                scriptCommands(),
		Condition: func(name string) (bool, error) {
			switch name {
			case "root":
				return os.Geteuid() == 0, nil
			case "wine":
				return testenv.Wine(), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Setup: func(env *testscript.Env) error {
			env.Values[stateKey{}] = &scriptState{t: env.T()}
			env.Setenv(inScript, "yes")
			env.Setenv("REPOSITORY", repository)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("KYUA_CONFDIR", filepath.Join(env.WorkDir, ".etc"))
			env.Setenv("ATFRUN_STORE", filepath.Join(env.WorkDir, ".store"))
			// For a script that runs go, which would otherwise build its standard library afresh.
			cache, _ := os.UserCacheDir()
			env.Setenv("GOCACHE", cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")))
			env.Setenv("GOFLAGS", os.Getenv("GOFLAGS"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return makeScriptsExecutable(env.WorkDir)
		},
	})
}

// An archive has no modes, so a #! line stands for the execute bit.
func makeScriptsExecutable(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || !strings.HasPrefix(string(text), "#!") {
			return err
		}
		return os.Chmod(path, 0o755)
	})
}
