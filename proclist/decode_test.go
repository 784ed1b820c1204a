package proclist

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// fields lays out a record. The tests spell out the offsets of the kernels'
// headers again, and fill the rest with noise, so that a slip in either shows.
type fields map[int]any

func (f fields) lay(size int, changes fields) []byte {
	data := bytes.Repeat([]byte{0xA5}, size)
	for _, set := range []fields{f, changes} {
		for at, value := range set {
			if text, ok := value.(string); ok {
				copy(data[at:], text)
			} else if _, err := binary.Encode(data[at:], binary.NativeEndian, value); err != nil {
				panic(err)
			}
		}
	}
	return data
}

type kernelCase struct {
	name   string
	layout layout
	size   int
	fields fields
	want   kinfo
	states map[State][]fields
}

func kernelCases() []kernelCase {
	p := Process{ID: ID{PID: 501, Start: 1_700_000_000_000_042}, Parent: 502, Group: 503, Session: 504, UID: 505, Threads: 3, State: Sleeping, Name: "sh"}
	full := kinfo{Process: p, cpu: 3*time.Second + 30*time.Microsecond, childrenCPU: 4*time.Second + 40*time.Microsecond, pages: 77, waitingIn: "nanoslp"}
	traced := full
	traced.tracer = 506
	p.Session, p.Threads = 0, 0
	return []kernelCase{{
		"NetBSD", layout{proc2Size, decodeProc2}, 680,
		fields{
			112: int32(0x80), 116: int32(501), 120: int32(502), 124: int32(504), 128: int32(503), 136: uint32(505), 360: int8(3), 368: "sh\x00", 392: "nanoslp\x00",
			432: int32(77), 448: int64(1), 456: []uint32{1_700_000_000, 42, 1, 10, 2, 20}, 592: []uint32{4, 40}, 616: uint64(3), 624: uint64(3), 632: uint64(2),
		},
		full,
		map[State][]fields{
			Running: {{360: int8(2)}, {360: int8(7)}, {632: uint64(4), 624: uint64(1)}},
			Blocked: {{112: int32(0)}, {112: int32(0), 632: uint64(4), 624: uint64(1)}},
			Stopped: {{632: uint64(4), 624: uint64(0)}},
			Exiting: {{632: uint64(3)}},
			Zombie:  {{632: uint64(5)}, {632: uint64(6)}},
			Unknown: {{632: uint64(9)}},
		},
	}, {
		"FreeBSD", layout{kiSize, decodeKiProc}, 1088,
		fields{
			0: int32(1088), 72: int32(501), 76: int32(502), 80: int32(503), 88: int32(504), 168: uint32(505), 264: int64(77), 328: uint64(3_000_030),
			336: []int64{1_700_000_000, 42, 4, 40}, 368: int64(0x10004000), 388: int8(3), 411: "nanoslp\x00", 447: "sh\x00", 596: int32(3),
			376: int64(0), 576: int32(506), 1080: int64(8),
		},
		traced,
		map[State][]fields{
			Running: {{388: int8(1)}, {388: int8(2)}},
			Blocked: {{388: int8(6)}, {388: int8(7)}, {1080: int64(0)}, {388: int8(4), 1080: int64(0)}, {388: int8(4), 376: int64(4), 411: "\x00"}},
			Stopped: {{388: int8(4)}, {388: int8(4), 411: "\x00", 1080: int64(0)}},
			Exiting: {{368: int64(0x2000)}},
			Zombie:  {{388: int8(5), 368: int64(0x2000)}},
		},
	}, {
		"macOS", layout{xnuSize, decodeXNU}, 648,
		fields{0: int64(1_700_000_000), 8: int32(42), 32: int32(4), 36: int8(3), 40: int32(501), 243: "sh\x00", 420: uint32(505), 560: int32(502), 564: int32(503)},
		kinfo{Process: p},
		map[State][]fields{
			Running: {{36: int8(2)}},
			Stopped: {{36: int8(4)}},
			Exiting: {{32: int32(0x2004)}},
			Zombie:  {{36: int8(5), 32: int32(0x2004)}},
		},
	}}
}

func TestKernelRecords(t *testing.T) {
	for _, c := range kernelCases() {
		t.Run(c.name, func(t *testing.T) {
			one := c.fields.lay(c.size, nil)
			if got := must(c.layout.decodeAll(slices.Concat(one, one)))(t); !slices.Equal(got, []kinfo{c.want, c.want}) {
				t.Errorf("got %+v, want twice %+v", got, c.want)
			}
			for want, variants := range c.states {
				for _, changes := range variants {
					if got := must(c.layout.decodeAll(c.fields.lay(c.size, changes)))(t)[0].State; got != want {
						t.Errorf("with %v: got %s, want %s", changes, got, want)
					}
				}
			}
			if _, err := c.layout.decodeAll(one[1:]); !errors.Is(err, ErrUnreliable) {
				t.Errorf("a cut record: %v", err)
			}
			// A kernel that had moved its fields would fail the self-check.
			moved, err := c.layout.decodeAll(slices.Concat(one[:16], make([]byte, 8), one[16:c.size-8]))
			if err == nil && len(moved) > 0 && compareRecords(moved[0].Process, c.want.Process) == nil {
				t.Error("a shifted record passes for the real one")
			}
			if got, _ := c.layout.decodeAll(make([]byte, c.size)); len(got) > 0 {
				t.Errorf("a record of zeros: %+v", got)
			}
		})
	}
}

func TestNetBSDRecordWithoutTimes(t *testing.T) {
	c := kernelCases()[0]
	got := must(c.layout.decodeAll(c.fields.lay(c.size, fields{448: int64(0)})))(t)[0]
	if got.Start != 0 || got.cpu != 0 || !c.want.matches(got.ID) {
		t.Errorf("got %+v", got)
	}
}

func TestNetBSDRecordWithItsNeighboursTimes(t *testing.T) {
	c := kernelCases()[0]
	sameTick := fields{116: int32(504), 468: uint32(11)}
	all := must(c.layout.decodeAll(slices.Concat(
		c.fields.lay(c.size, nil), c.fields.lay(c.size, fields{116: int32(502)}), c.fields.lay(c.size, fields{116: int32(503)}), c.fields.lay(c.size, sameTick),
	)))(t)
	clearCopiedTimes(all)
	for i, want := range []uint64{c.want.Start, 0, 0, c.want.Start} {
		if all[i].Start != want {
			t.Errorf("record %d starts at %d, want %d", i, all[i].Start, want)
		}
	}
}

func TestFreeBSDRecordOfAnotherSize(t *testing.T) {
	c := kernelCases()[1]
	if _, err := c.layout.decodeAll(c.fields.lay(c.size, fields{0: int32(768)})); !errors.Is(err, ErrUnreliable) {
		t.Errorf("got %v", err)
	}
}

func FuzzKernelRecords(f *testing.F) {
	cases := kernelCases()
	for _, c := range cases {
		f.Add(c.fields.lay(c.size, nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range cases {
			all, _ := c.layout.decodeAll(data)
			for _, k := range all {
				if k.PID <= 0 || k.State > Zombie || strings.Contains(k.Name, "\x00") {
					t.Errorf("%s: %+v", c.name, k)
				}
			}
		}
	})
}

func layProcArgs(path string, args []string, rest string) []byte {
	data := binary.NativeEndian.AppendUint32(nil, uint32(len(args)))
	data = append(append(data, path...), make([]byte, 8-len(path)%8)...)
	for _, arg := range args {
		data = append(append(data, arg...), 0)
	}
	return append(data, rest...)
}

func TestMacOSStateGoesByTheThreads(t *testing.T) {
	for _, c := range []struct {
		recorded State
		known    bool
		running  int
		want     State
	}{
		{Running, true, 1, Running},
		{Running, true, 0, Sleeping},
		{Running, false, 0, Unknown},
		{Stopped, true, 0, Stopped},
		{Stopped, true, 1, Blocked},
		{Stopped, false, 0, Stopped},
		{Exiting, true, 1, Exiting},
		{Zombie, false, 0, Zombie},
	} {
		if got := xnuStateOf(c.recorded, c.known, c.running); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestProcArgs(t *testing.T) {
	for length := 1; length <= 17; length++ {
		for _, want := range [][]string{{"sh"}, {"", "", "a b", ""}, {"A=B"}, {}} {
			for rest, wantEnv := range map[string][]string{
				"":                                     nil,
				"A=1\x00B=\x00\x00\x00th_port=0x1\x00": {"A=1", "B="},
				"A=1\x00ptr_munge=\x00":                {"A=1"},
				"A=1\x00B=cut":                         {"A=1"},
			} {
				args, env, err := decodeProcArgs(layProcArgs(strings.Repeat("p", length), want, rest))
				if err != nil || !slices.Equal(args, want) || !slices.Equal(env, wantEnv) {
					t.Errorf("path of %d, %q, %q: got %q, %q, %v", length, want, rest, args, env, err)
				}
			}
		}
	}
	whole := layProcArgs("/bin/sh1", []string{"sh", "-c"}, "")
	for size := range whole {
		if args, _, err := decodeProcArgs(whole[:size]); err == nil {
			t.Errorf("cut to %d bytes: got %q", size, args)
		}
	}
}

func FuzzProcArgs(f *testing.F) {
	f.Add(layProcArgs("/bin/sh", []string{"", "x"}, "A=1\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if args, _, err := decodeProcArgs(data); err == nil && len(args) != record(data).int32(0) {
			t.Errorf("got %q", args)
		}
	})
}

func statLine(name, state string, group, flags, pending, exitSignal int) []byte {
	return fmt.Appendf(nil, "501 (%s) %s 502 %d 504 0 -1 %d 85 0 0 0 100 203 7 8 20 0 3 0 98765432109 2560000 77 18446744073709551615 "+
		"1 1 0 0 0 %d 0 0 0 0 0 0 %d 1 0 0 0 0 0 0 0 0 0 0 0 0 0\n", name, state, group, flags, pending, exitSignal)
}

func TestStat(t *testing.T) {
	want := stat{
		Process: Process{ID: ID{PID: 501, Start: 98765432109}, Parent: 502, Group: 503, Session: 504, Threads: 3, State: Sleeping, Name: ") (\n"},
		cpu:     3030 * time.Millisecond, childrenCPU: 150 * time.Millisecond, pages: 77, leader: true,
	}
	if got := must(decodeStat(statLine(want.Name, "S", 503, 0x400000, 0, 17)))(t); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, c := range []struct {
		letter         string
		flags, pending int
		want           State
	}{
		{"R", 0, 0, Running}, {"D", 0, 0, Blocked}, {"T", 0, 0, Stopped}, {"t", 0, 0, Stopped}, {"I", 0, 0, Sleeping}, {"?", 0, 0, Unknown},
		{"Z", 4, 0, Zombie}, {"R", 4, 0, Exiting}, {"R", 0x400, 0, Exiting}, {"D", 0, 256, Exiting}, {"S", 0, 1 << 14, Sleeping},
	} {
		if got := must(decodeStat(statLine("x", c.letter, 1, c.flags, c.pending, 17)))(t); got.State != c.want {
			t.Errorf("%+v: got %s", c, got.State)
		}
	}
	if must(decodeStat(statLine("x", "S", 1, 0, 0, -1)))(t).leader {
		t.Error("a later thread passes for the first")
	}
	if _, err := decodeStat(statLine("x", "X", -1, 0, 0, 17)); !errors.Is(err, ErrGone) {
		t.Errorf("a reaped process: %v", err)
	}
	for _, bad := range []string{"", "1 (x)", "1 )x( S", "1 (x) S 1 1 1", "x" + string(statLine("x", "S", 1, 0, 0, 17))} {
		if got, err := decodeStat([]byte(bad)); err == nil {
			t.Errorf("%q: got %+v", bad, got)
		}
	}
}

func FuzzStat(f *testing.F) {
	f.Add("a) R 1 (b")
	f.Add(string(statLine("x", "S", 1, 0, 0, 17)))
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = decodeStat([]byte(text))
		if got, err := decodeStat(statLine(text, "S", 503, 0, 0, 17)); err != nil || got.Name != text || got.Parent != 502 {
			t.Errorf("as a name: got %+v, %v", got, err)
		}
	})
}

func TestSplitCommandLine(t *testing.T) {
	for line, want := range map[string][]string{
		``:                        nil,
		`"C:\a b\"x.exe y`:        {`C:\a b\x.exe`, "y"},
		` x`:                      {"", "x"},
		"p \t \"a b\"  c ":        {"p", "a b", "c"},
		`p a\\\b d"e f"g h`:       {"p", `a\\\b`, "de fg", "h"},
		`p a\\\"b c`:              {"p", `a\"b`, "c"},
		`p a\\\\"b c" d`:          {"p", `a\\b c`, "d"},
		`p "a""b c" "" "unclosed`: {"p", `a"b c`, "", "unclosed"},
	} {
		if got := splitCommandLine(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func FuzzSplitCommandLine(f *testing.F) {
	f.Add(`a\\" b\`)
	f.Fuzz(func(t *testing.T, word string) {
		splitCommandLine(word)
		quoted, slashes := []byte(`p "`), 0
		for _, c := range []byte(word) {
			if c == '"' {
				quoted = append(quoted, strings.Repeat(`\`, slashes+1)...)
			}
			if slashes++; c != '\\' {
				slashes = 0
			}
			quoted = append(quoted, c)
		}
		line := string(quoted) + strings.Repeat(`\`, slashes) + `" z`
		if got := splitCommandLine(line); !slices.Equal(got, []string{"p", word, "z"}) {
			t.Errorf("%s: got %q", line, got)
		}
	})
}

func TestFetchOutlastsAKernelsExcuses(t *testing.T) {
	answer := bytes.Repeat([]byte("word\x00"), 1000)
	for _, short := range []error{nil, syscall.ENOMEM, syscall.ENOSPC} {
		busy := 2
		got, err := readGrowing(10, func(buf []byte) (int, error) {
			if busy--; busy >= 0 {
				return 0, syscall.EBUSY
			}
			if len(buf) < len(answer) {
				return copy(buf, answer), short
			}
			return copy(buf, answer), nil
		})
		if err != nil || !bytes.Equal(got, answer) {
			t.Errorf("when a short buffer gives %v: got %d bytes, %v", short, len(got), err)
		}
	}
	for _, lasting := range []error{syscall.EBUSY, syscall.EINVAL} {
		if _, err := readGrowing(10, func([]byte) (int, error) { return 0, lasting }); !errors.Is(err, lasting) {
			t.Errorf("got %v, want %v", err, lasting)
		}
	}
}

func TestFetchDoesNotGrowForMemoryThatTheKernelCannotRead(t *testing.T) {
	for _, written := range []int{0, 9} {
		calls := 0
		_, err := readGrowing(10, func([]byte) (int, error) {
			calls++
			return written, syscall.ENOMEM
		})
		if !errors.Is(err, syscall.ENOMEM) || calls != 1 {
			t.Errorf("with %d bytes written: %v after %d calls", written, err, calls)
		}
	}
}
