package waits

// This file parses the text of Linux's /proc. It has no build tag, so that it is tested everywhere.

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// number returns 0 for text that is not a number.
func number(text string, base int) uint64 {
	n, _ := strconv.ParseUint(strings.TrimSpace(text), base, 64)
	return n
}

// A status is what /proc/PID/task/TID/status says.
type status struct {
	// state is the kernel's letter, or 0 if there was none.
	state    byte
	tracer   int
	caught   uint64
	switches uint64
	// nested is set in a PID namespace below ours, where the process knows others by other ids.
	nested bool
}

func parseStatus(text string) status {
	var s status
	for line := range strings.Lines(text) {
		switch key, value, _ := strings.Cut(line, ":\t"); {
		case key == "State" && value != "":
			s.state = value[0]
		case key == "TracerPid":
			s.tracer = int(number(value, 10))
		case key == "SigCgt":
			s.caught = number(value, 16)
		case key == "NSpid":
			s.nested = strings.Contains(value, "\t")
		case key == "voluntary_ctxt_switches", key == "nonvoluntary_ctxt_switches":
			s.switches += number(value, 10)
		}
	}
	return s
}

// registers are the system call in which a thread sleeps.
type registers struct {
	number uint64
	args   [6]uint64
	stack  uint64
}

// parseSyscall reads /proc/PID/task/TID/syscall. It fails for a thread that is not in a call.
func parseSyscall(text string) (r registers, ok bool) {
	fields := strings.Fields(text)
	if len(fields) != 9 || fields[0] == "-1" {
		return r, false
	}
	r.number, r.stack = number(fields[0], 10), number(fields[7], 0)
	for i := range r.args {
		r.args[i] = number(fields[i+1], 0)
	}
	return r, true
}

// An fdInfo is what /proc/PID/fdinfo/FD says.
type fdInfo struct {
	flags        uint64
	position     int64
	pid          int
	carriesFiles bool
	locks        []lock
	// watched are the descriptors in an epoll set.
	watched []pollEntry
}

// A pollEntry is a descriptor with poll's bits for the events that are wanted.
type pollEntry struct {
	fd     int
	events uint64
}

func parseFDInfo(text string) fdInfo {
	var info fdInfo
	for line := range strings.Lines(text) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "flags":
			info.flags = number(value, 8)
		case "pos":
			info.position = int64(number(value, 10))
		case "Pid":
			info.pid = int(number(value, 10))
		case "scm_fds":
			info.carriesFiles = number(value, 10) > 0
		case "lock":
			if l, ok := parseLock(value); ok && !l.pending {
				info.locks = append(info.locks, l.lock)
			}
		case "tfd":
			if fields := strings.Fields(value); len(fields) >= 3 {
				info.watched = append(info.watched, pollEntry{int(number(fields[0], 10)), number(fields[2], 16)})
			}
		}
	}
	return info
}

// parseLock reads a line such as "1: -> POSIX ADVISORY WRITE 42 08:01:1234 0 EOF".
func parseLock(line string) (l listedLock, ok bool) {
	l.pending = strings.Contains(line, "->")
	fields := strings.Fields(strings.Replace(line, "->", "", 1))
	if len(fields) != 8 {
		return l, false
	}
	l.kind, ok = map[string]model.LockKind{"FLOCK": model.LockFlock, "POSIX": model.LockPOSIX, "OFDLCK": model.LockOFD}[fields[1]]
	l.shared, l.taker = fields[3] == "READ", int(number(fields[4], 10))
	l.inode = number(fields[5][strings.LastIndexByte(fields[5], ':')+1:], 10)
	l.first, l.last = int64(number(fields[6], 10)), math.MaxInt64
	if fields[7] != "EOF" {
		l.last = int64(number(fields[7], 10))
	}
	return l, ok
}

// The states of a socket, as Linux numbers them.
const (
	stateEstablished = 1
	stateCloseWait   = 8
	stateListen      = 10
)

// parseSockets reads /proc/net/tcp and its like.
func parseSockets(text string, protocol model.SocketKind) []socket {
	var sockets []socket
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 10 || number(fields[9], 10) == 0 {
			continue
		}
		state := number(fields[3], 16)
		_, received, _ := strings.Cut(fields[4], ":")
		sockets = append(sockets, socket{
			object: socketObject(number(fields[9], 10)), protocol: protocol, local: parseAddress(fields[1]), remote: parseAddress(fields[2]),
			listening: state == stateListen, closed: state == stateCloseWait, received: int(number(received, 16)),
		})
	}
	return sockets
}

// parseUnixTable reads /proc/net/unix, which has no peers.
func parseUnixTable(text string) []socket {
	const accepting, connected = 1 << 16, 3
	var sockets []socket
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) >= 7 && number(fields[6], 10) != 0 {
			sockets = append(sockets, socket{
				object: socketObject(number(fields[6], 10)), protocol: model.SocketUnix, path: strings.Join(fields[7:], " "),
				listening: number(fields[3], 16)&accepting != 0, connected: number(fields[5], 16) == connected,
			})
		}
	}
	return sockets
}

func socketObject(inode uint64) object {
	if inode == 0 {
		return object{}
	}
	return object{kind: model.FileSocket, inode: inode}
}

// parseAddress reads ADDRESS:PORT in hexadecimal. The address is in words of the machine's byte order.
func parseAddress(text string) netip.AddrPort {
	host, port, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address.Unmap(), uint16(number(port, 16)))
}

// parseUnixSocket reads a struct unix_diag_msg and its attributes.
func parseUnixSocket(message []byte) socket {
	const headerSize, name, peer, pending, queues = 16, 0, 2, 3, 4
	if len(message) < headerSize {
		return socket{}
	}
	order := binary.NativeEndian
	objectAt := func(b []byte) object { return socketObject(uint64(order.Uint32(b))) }
	s := socket{object: objectAt(message[4:]), protocol: model.SocketUnix, listening: message[2] == stateListen, connected: message[2] == stateEstablished}
	for rest := message[headerSize:]; len(rest) >= 4; {
		size := int(order.Uint16(rest))
		if size < 4 || size > len(rest) {
			break
		}
		switch kind, value := order.Uint16(rest[2:]), rest[4:size]; {
		case kind == name:
			s.path = unixName(value)
		case kind == peer && len(value) >= 4:
			s.peer = objectAt(value)
		case kind == queues && len(value) >= 4:
			s.received = int(order.Uint32(value))
		case kind == pending:
			for ; len(value) >= 4; value = value[4:] {
				s.pending = append(s.pending, objectAt(value))
			}
		}
		rest = rest[min(len(rest), (size+3)&^3):]
	}
	return s
}

// unixName returns the path in a Unix socket's address, or "@" and its abstract name.
func unixName(raw []byte) string {
	name, abstract := strings.CutPrefix(string(raw), "\x00")
	name, _, _ = strings.Cut(name, "\x00")
	return choose(abstract, "@", "") + name
}
