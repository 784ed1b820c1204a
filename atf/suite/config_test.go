package suite

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/atfrun/atfrun/atf/protocol"
)

func loadConfigText(t *testing.T, text string) (*Config, error) {
	tree{"c": text}.write(t, ".")
	return LoadConfig(t.Context(), "c")
}

func TestConfig(t *testing.T) {
	tree{}.enter(t)
	c, err := loadConfigText(t, `architecture = "lost"
		syntax("config", 1)
		prefix = "/opt"
		unknown.key = true
		parallelism = parallelism + 2.5
		platform = platform .. "!"
		execenvs = "host jail"
		test_suites.s.dir = prefix .. "/bin"
		test_suites["a-b"]["x-y"] = 2.5
		test_suites.s.deep.er = "007"`)
	must(t, err)
	wantEqual(t, "settings", []any{c.File, c.Architecture, c.Platform, c.Parallelism, c.ExecEnvs, c.Variables}, []any{
		"c", "", protocol.ThisMachine().Platform + "!", 3, []string{"host", "jail"},
		map[string]string{"s.dir": "/opt/bin", "a-b.x-y": "2.5", "s.deep.er": "007"},
	})
}

func TestConfigWarnsOfWhatHasNoEffect(t *testing.T) {
	tree{}.enter(t)
	c, err := loadConfigText(t, `syntax(2)
		leaks = "fail"
		fail_fast = true
		test_suite.s.name = 1
		prefix = "/opt"
		paths.bin = prefix .. "/bin"
		function under(dir) return dir .. "/t" end
		test_suites.s.dir = under(paths.bin)
		prefix = "/usr"
		leaks = "ignore"`)
	must(t, err)
	wantEqual(t, "warnings", c.Warnings, []string{
		`c:2: the key "leaks" is ignored; atfrun's own settings go in atfrun.toml`,
		`c:3: the key "fail_fast" is ignored; atfrun's own settings go in atfrun.toml`,
		`c:4: the key "test_suite.s.name" is ignored; did you mean "test_suites"?`,
	})
}

func TestConfigErrors(t *testing.T) {
	tree{}.enter(t)
	for text, want := range map[string]string{
		"parallelism = 2":                   "c:1: No syntax defined",
		"syntax(2)\nsyntax(2)":              "c:2: syntax() can only be called once",
		"syntax(2)\nparallelism = 0":        "c:2: Invalid value for property 'parallelism': Must be a positive integer",
		"syntax(2)\nparallelism = 'many'":   "c:2: Invalid value for property 'parallelism': Failed to convert",
		"syntax(2)\ntest_suites.a.b = true": "c:2: Invalid value for property 'test_suites.a.b': Not a string",
		"syntax(2)\ntest_suites[''].b = 1":  "c:2: Empty component in key",
		"syntax(2)\nstrategy.linx = 'walk'": `c:2: Invalid value for property 'strategy.linx': unknown system "linx"`,
		"syntax(2)\nprint('x')":             "c:2: attempt to call 'print'",
	} {
		_, err := loadConfigText(t, text)
		wantError(t, err, want)
	}
	_, err := LoadConfig(t.Context(), "absent")
	wantError(t, err, "absent: ")
}

func TestStrategyOfThisSystem(t *testing.T) {
	tree{}.enter(t)
	own := "strategy." + runtime.GOOS + " = 'own' "
	for text, want := range map[string]string{
		own + "strategy.default = 'any'":                      "own",
		"strategy.default = 'any' " + own:                     "own",
		"strategy.default = 'any' strategy.openbsd = 'other'": "any",
		"strategy = 'any'":                                    "any",
		"strategy.openbsd = 'other'":                          "",
	} {
		c, err := loadConfigText(t, "syntax(2) "+text)
		must(t, err)
		wantEqual(t, text, c.Strategy, want)
	}
}

func TestConfigSearchOrder(t *testing.T) {
	tree{
		"home/.kyua/kyua.conf": "syntax(2) platform = 'home'",
		"etc/kyua.conf":        "syntax(2) platform = 'etc' architecture = ', etc'",
	}.enter(t)
	expect := func(file, want string) {
		t.Helper()
		c, err := LoadConfig(t.Context(), file)
		must(t, err)
		wantEqual(t, "settings", c.Platform+c.Architecture, want)
	}
	expect("none", "")
	expect("", "home")
	must(t, os.Remove(filepath.Join("home", ".kyua", "kyua.conf")))
	expect("", "etc, etc")
	must(t, os.Remove(filepath.Join("etc", "kyua.conf")))
	expect("", "")
}

func TestVariablePrecedence(t *testing.T) {
	sets := func(value, names string) (text string) {
		for _, name := range names {
			text += string(name) + " = " + value + "\n"
		}
		return confHeader + text
	}
	tree{
		"Kyuafile":              preamble + "atf_test_program{name='t'} atf_test_program{name='u', test_suite='s2'}",
		"Atffile":               atfSuite + "conf: a = atffile\nconf: b = atffile\ntp: t\ntp: sub",
		"sub/Atffile":           atfSuite + "tp: t",
		"etc/common.conf":       sets("etc", "bcdefg"),
		"etc/s.conf":            sets("etc-suite", "cdefg"),
		"etc/other.conf":        "never read",
		"home/.atf/common.conf": sets("home", "defg"),
		"home/.atf/s.conf":      sets("home-suite", "efg"),
	}.enter(t)
	t.Setenv("ATF_ARCH", "vax")
	configure := func(file string) (*Suite, *Config) {
		s, c := mustLoad(t, file, Options{}), &Config{Variables: map[string]string{"s.f": "kyua.conf", "s.g": "kyua.conf"}}
		must(t, s.Configure(c, map[string]string{"g": "flag"}))
		return s, c
	}

	s, c := configure("Atffile")
	want := map[string]string{"a": "atffile", "b": "etc", "c": "etc-suite", "d": "home", "e": "home-suite", "f": "kyua.conf", "g": "flag"}
	wantEqual(t, "Atffile", s.Programs[0].Variables, want)
	delete(want, "a")
	wantEqual(t, "subdirectory", s.Programs[1].Variables, want)
	wantEqual(t, "architecture", c.Architecture, "vax")

	s, c = configure("Kyuafile")
	wantEqual(t, "Kyuafile", s.Programs[0].Variables, map[string]string{"f": "kyua.conf", "g": "flag"})
	wantEqual(t, "another suite", s.Programs[1].Variables, map[string]string{"g": "flag"})
	wantEqual(t, "architecture", c.Architecture, "")

	tree{"home/.atf/s.conf": confHeader + "a = two words"}.write(t, ".")
	wantError(t, mustLoad(t, "Atffile", Options{}).Configure(&Config{}, nil), "", "s.conf:3: want NAME = VALUE")
}
