package waits

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestLeakShowsPortAndDirectory(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	self, err := proclist.Find(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	census := model.Census{Processes: make([]model.Process, 1)}
	describeLeaks(census, []proclist.Process{self}, time.Minute)
	got := census.Processes[0]
	here, _ := os.Stat(".")
	if shown, err := os.Stat(got.Dir); err != nil || !os.SameFile(here, shown) {
		t.Errorf("the directory is %q: %v", got.Dir, err)
	}
	if runtime.GOOS == "netbsd" || testenv.Wine() {
		t.Skip("neither NetBSD nor Wine tells whose a socket is")
	}
	if want := (model.Socket{Protocol: model.SocketTCP, Local: listener.Addr().String(), Listening: true}); !slices.Contains(got.Sockets, want) {
		t.Errorf("got %v, want %v", got.Sockets, want)
	}
}

func TestGatherPassesReadsThatStick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		began := time.Now()
		got := gather(t.Context(), time.Second, []int{1, 2, 3, 4, 5}, func(_ context.Context, n int) int {
			if n <= 3 {
				<-release
			}
			return n
		})
		if want := []int{0, 0, 0, 4, 5}; !slices.Equal(got, want) || time.Since(began) != time.Second {
			t.Errorf("got %v after %v, want %v after 1s", got, time.Since(began), want)
		}
	})
}

// The model releases nodes until no more can be.
func TestGraphAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 8).Draw(t, "size")
		edges := rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 3)
		g := make(graph, size)
		for i := range g {
			g[i] = node{free: rapid.IntRange(0, 5).Draw(t, "free") == 5, needsAll: rapid.Bool().Draw(t, "all"), waitsFor: edges.Draw(t, "waits")}
			if !g[i].needsAll {
				g[i].disturbedBy = edges.Draw(t, "disturbed")
			}
		}
		want := slices.Repeat([]bool{true}, size)
		isStuck, isFree := func(i int) bool { return want[i] }, func(i int) bool { return !want[i] }
		for range size {
			for i, n := range g {
				want[i] = !n.free && choose(n.needsAll, slices.ContainsFunc(n.waitsFor, isStuck), !slices.ContainsFunc(slices.Concat(n.waitsFor, n.disturbedBy), isFree))
			}
		}
		if got := g.stuck(); !slices.Equal(got, want) {
			t.Fatalf("stuck: got %v, want %v", got, want)
		}
		for _, knot := range g.knots(want) {
			cycle := g.cycle(knot[0], want, func(int) bool { return true })
			for i, n := range cycle {
				if !slices.Contains(knot, n) || !slices.Contains(g[n].waitsFor, cycle[(i+1)%len(cycle)]) {
					t.Fatalf("%v is no cycle in %v", cycle, knot)
				}
			}
		}
	})
}

// fullPipe returns the facts of a parent, 1, that waits for a child, 2, that waits for it to read.
func fullPipe() *facts {
	pipe := object{kind: model.FilePipe, inode: 7}
	writer := descriptor{fd: 1, kind: model.FilePipe, object: pipe, writes: true}
	return &facts{
		members: []process{
			{pid: 1, threads: []thread{{id: 1, call: call{kind: model.WaitChild, endless: true}}}},
			{pid: 2, threads: []thread{{id: 2, call: call{kind: model.WaitWrite, endless: true, files: []waitedFile{{writer, true}}}}}},
		},
		inTree: map[int]bool{1: true, 2: true}, wholeTree: true, wholeMachine: true,
		machine: []proclist.Process{{ID: proclist.ID{PID: 1}}, {ID: proclist.ID{PID: 2}, Parent: 1}},
		tables: []fileTable{
			{1, []descriptor{{fd: 3, kind: model.FilePipe, object: pipe, reads: true}}, tableWhole},
			{2, []descriptor{writer}, tableWhole},
		},
	}
}

func TestAnyDoubtPreventsAProof(t *testing.T) {
	suspects := resolve(fullPipe()).suspects()
	if got := resolve(fullPipe()).deadlocks(suspects); len(got) != 1 || len(got[0].Steps) != 2 {
		t.Fatalf("with no doubt: %v", got)
	}
	for doubt, change := range map[string]func(*facts){
		"a thread has run since the first look": func(f *facts) { f.members[1].threads[0].switches++ },
		"a thread was not read":                 func(f *facts) { f.members[0].unread = 1 },
		"a wait has a timeout":                  func(f *facts) { f.members[1].threads[0].endless = false },
		"a process has a timer":                 func(f *facts) { f.members[0].hasTimer = true },
		"there is another child":                func(f *facts) { f.machine = append(f.machine, proclist.Process{ID: proclist.ID{PID: 3}, Parent: 1}) },
		"the machine was not listed":            func(f *facts) { f.wholeMachine = false },
		"a stranger has the reading end":        func(f *facts) { f.tables = append(f.tables, fileTable{9, f.tables[0].files, tableWhole}) },
		"a stranger has the writing end":        func(f *facts) { f.tables = append(f.tables, fileTable{9, f.tables[1].files, tableWhole}) },
		"a stranger was not read in time":       func(f *facts) { f.tables = append(f.tables, fileTable{pid: 9}) },
		"a member's files are refused":          func(f *facts) { f.tables[0].state = tableRefused },
		"descriptors are on their way":          func(f *facts) { f.tables[0].files[0].carriesFiles = true },
	} {
		f := fullPipe()
		change(f)
		if got := resolve(f).deadlocks(suspects); len(got) > 0 {
			t.Errorf("%s, but got %v", doubt, got)
		}
	}
}

func TestLockLinesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.IntRange(1, 3).Draw(t, "kind")
		want := listedLock{
			lock: lock{
				kind: model.LockKind(kind), shared: rapid.Bool().Draw(t, "shared"), taker: rapid.IntRange(0, 1<<22).Draw(t, "pid"),
				first: rapid.Int64Min(0).Draw(t, "first"), last: rapid.Int64Min(0).Draw(t, "last"),
			},
			inode: rapid.Uint64().Draw(t, "inode"), pending: rapid.Bool().Draw(t, "pending"),
		}
		line := fmt.Sprintf("12: %s%s  ADVISORY  %s %d 08:1f:%d %d %s\n", choose(want.pending, " -> ", ""), []string{1: "FLOCK", "POSIX", "OFDLCK"}[kind],
			choose(want.shared, "READ", "WRITE"), choose(want.taker == 0, -1, want.taker), want.inode, want.first,
			choose(want.last == math.MaxInt64, "EOF", fmt.Sprint(want.last)))
		if got, ok := parseLock(line); !ok || got != want {
			t.Fatalf("%q: got %v, want %v", line, got, want)
		}
	})
}

func TestAddressesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
		raw, port := rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "address"), rapid.Uint16().Draw(t, "port")
		var text string
		for word := range slices.Chunk(raw, 4) {
			text += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(word))
		}
		address, _ := netip.AddrFromSlice(raw)
		if got, want := parseAddress(fmt.Sprintf("%s:%04X", text, port)), netip.AddrPortFrom(address.Unmap(), port); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestUnixTable(t *testing.T) {
	got := parseUnixTable(`Num       RefCount Protocol Flags    Type St Inode Path
0000000000000000: 00000002 00000000 00010000 0001 01 17 /run/my db
0000000000000000: 00000003 00000000 00000000 0001 03 18
`)
	if want := []socket{
		{object: socketObject(17), protocol: model.SocketUnix, path: "/run/my db", listening: true},
		{object: socketObject(18), protocol: model.SocketUnix, connected: true},
	}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzProcfs(f *testing.F) {
	f.Add("State:\tS (sleeping)\nNSpid:\t7\t1\nSigCgt:\t0000000000010002\n")
	f.Add("61 0xffffffff 0x7ffd 0x0 0x0 0x0 0x0 0x7ffd83508548 0x7f23ffd662ad\n")
	f.Add("pos:\t0\nflags:\t02\nlock:\t1: FLOCK  ADVISORY  WRITE 56 fe:00:12 0 EOF\ntfd: 5 events: 19 data: 0\n")
	f.Add("0: 0100007F:8073 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 4242 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		parseStatus(text)
		parseSyscall(text)
		parseFDInfo(text)
		sockets := append(parseSockets(text, model.SocketTCP), parseUnixTable(text)...)
		if slices.ContainsFunc(sockets, func(s socket) bool { return s.object == object{} }) {
			t.Errorf("a socket has no inode: %v", sockets)
		}
		linkPeers(append(sockets, parseUnixSocket([]byte(text))))
	})
}

func TestBSDThreads(t *testing.T) {
	if c := bsdCall(3, "fifoow"); c.kind != model.WaitOpen || !c.endless || !c.files[0].writing {
		t.Errorf("opening a FIFO to write: %v", c)
	}
	// A stopped thread keeps the message of the sleep that it was in.
	if c := bsdCall(4, "wait"); c.kind != model.WaitStopped || c.endless {
		t.Errorf("stopped: %v", c)
	}
	if got, want := bsdSignals(1<<13|1<<19), (signalSet{child: true, alarm: true}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzBSDRecords(f *testing.F) {
	f.Add([]byte{12, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 8, 0, 0, 0, 3, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, r := range sizedRecords(data) {
			decodeKinfoLock(r)
			decodeNetBSDFile(r)
			if d := decodeKinfoFile(r); (d.kind == model.FileSocket) != (d.socket != nil) {
				t.Errorf("a descriptor of kind %v has the socket %v", d.kind, d.socket)
			}
		}
	})
}

func TestAPollShowsAConnectionToItsOwnProcessButNoWakeUpPair(t *testing.T) {
	for protocol, want := range map[model.SocketKind]int{model.SocketTCP: 1, model.SocketUnix: 0} {
		near := descriptor{fd: 3, kind: model.FileSocket, object: object{kind: model.FileSocket, inode: 1}, reads: true, writes: true}
		far := near
		far.fd, far.object.inode = 4, 2
		p := process{pid: 1, threads: []thread{{id: 1, call: call{kind: model.WaitPoll, files: []waitedFile{{descriptor: near}}}}}}
		waits := resolve(&facts{
			members: []process{p}, tables: []fileTable{{pid: 1, files: []descriptor{near, far}}},
			sockets: map[object]socket{near.object: {protocol: protocol, peer: far.object}},
		}).waitsOf(p)
		if len(waits[0].Files) != want {
			t.Errorf("%+v: want %d files", waits, want)
		}
	}
}
