package jail

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestNameIsKyuasWithAMark(t *testing.T) {
	const slot = "/tmp/atfrun.x/3"
	mark := slotMark(slot)
	room := maxNameLength - len("kyua") - len(mark)
	for _, row := range []struct{ program, name, want string }{
		{"/usr/tests/sys/net/if_wg", "basic", "kyua_usr_tests_sys_net_if_wg_basic"},
		{"/a b/t.sh", "x=1 *é", "kyua_a_b_t_sh_x_1____"},
		{"/lost" + strings.Repeat("p", 300), "end", "kyua" + strings.Repeat("p", room-4) + "_end"},
	} {
		if got := Name(row.program, row.name, slot); got != row.want+mark {
			t.Errorf("%s:%s: got %s, want %s", row.program, row.name, got, row.want+mark)
		}
	}
}

func FuzzNameShowsItsOwnerAlone(f *testing.F) {
	f.Add("/usr/tests/t", "case", "/tmp/atfrun.1", uint16(1))
	f.Add(strings.Repeat("\xff.", 200), "1", "", uint16(11))
	f.Add("/t", "c"+slotMark("/other/1"), "/tmp", uint16(0))
	valid := regexp.MustCompile(`^kyua\w{1,251}$`)
	f.Fuzz(func(t *testing.T, program, caseName, dir string, number uint16) {
		dir = filepath.Join("/runs", "r"+strings.ReplaceAll(dir, ".", "_"))
		slot := filepath.Join(dir, strconv.Itoa(int(number)))
		name := Name(program, caseName, slot)
		if !valid.MatchString(name) || !isOfSlot(name, slot) || !isOfRun(name, dir) {
			t.Errorf("%q is not a name of %s", name, slot)
		}
		for _, other := range []string{slot + "1", filepath.Join(dir, "1"+filepath.Base(slot)), "/other/1"} {
			if isOfSlot(name, other) {
				t.Errorf("%q is taken for a name of %s", name, other)
			}
		}
		if isOfRun(name, dir+"x") || isOfRun(name, "/other") || isOfRun(name+"x", dir) || isOfRun("x"+name, dir) {
			t.Errorf("%q, or a name like it, is taken for another run's", name)
		}
	})
}

func TestSplitParams(t *testing.T) {
	for params, want := range map[string][]string{
		"":                                nil,
		" \t\n":                           nil,
		" vnet \t allow.raw_sockets\n":    {"vnet", "allow.raw_sockets"},
		`"exec.start=echo 'a b'" 'x="y"'`: {"exec.start=echo 'a b'", `x="y"`},
		`'a b'c "" d`:                     {"a b", "c", "d"},
		`x="a b"`:                         {`x="a`, `b"`},
		`a "open to the end`:              {"a", "open to the end"},
		`$HOME ; a\ b`:                    {"$HOME", ";", `a\`, "b"},
	} {
		if got := splitParams(params); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", params, got, want)
		}
	}
}

func FuzzSplitParams(f *testing.F) {
	f.Add(`vnet "a b" 'c`)
	f.Add("\xff\t\"\"'\"'")
	f.Fuzz(func(t *testing.T, params string) {
		words := splitParams(params)
		plain := strings.NewReplacer(`"`, "", "'", "", " ", "", "\t", "", "\n", "", "\v", "", "\f", "", "\r", "")
		if slices.Contains(words, "") || plain.Replace(strings.Join(words, "")) != plain.Replace(params) {
			t.Errorf("%q became %q", params, words)
		}
		if params != "" && !strings.Contains(params, "'") {
			if got := splitParams("a '" + params + "' b"); !slices.Equal(got, []string{"a", params, "b"}) {
				t.Errorf("%q in quotes became %q", params, got)
			}
		}
	})
}

func TestCreateCommand(t *testing.T) {
	got := strings.Join(CreateCommand("n", "vnet 'a b'"), "|")
	if !regexp.MustCompile(`^/usr/sbin/jail\|-qc\|name=n\|children.max=\d+\|vnet\|a b\|persist$`).MatchString(got) {
		t.Errorf("got %s", got)
	}
}
