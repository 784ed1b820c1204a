package waits

// This file decodes the records of FreeBSD and NetBSD. It has no build tag, so that it is tested everywhere.

import (
	"encoding/binary"
	"math"
	"net/netip"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// A record is a struct from the kernel. What lies past its end reads as zero.
type record []byte

func (r record) bytes(at, size int) []byte {
	field := make([]byte, size)
	copy(field, r[min(at, len(r)):])
	return field
}

func (r record) int32(at int) int {
	return int(int32(binary.NativeEndian.Uint32(r.bytes(at, 4))))
}

func (r record) uint64(at int) uint64 { return binary.NativeEndian.Uint64(r.bytes(at, 8)) }

func (r record) text(at, size int) string {
	text, _, _ := strings.Cut(string(r.bytes(at, size)), "\x00")
	return text
}

// sizedRecords splits records that each start with their own size.
func sizedRecords(data []byte) []record {
	var records []record
	for size := record(data).int32(0); size > 0 && size <= len(data); size = record(data).int32(0) {
		records, data = append(records, data[:size]), data[size:]
	}
	return records
}

// bsdSignals reads the first word of a set of caught signals.
func bsdSignals(caught int) signalSet {
	const alarm, child, cpuLimit, virtualAlarm = 14, 20, 24, 26
	catches := func(signal int) bool { return caught&(1<<(signal-1)) != 0 }
	return signalSet{child: catches(child), alarm: catches(alarm), everything: catches(cpuLimit) && catches(virtualAlarm)}
}

// bsdCall goes by a thread's state and the message with which it sleeps. Its one file, if it
// has any, gives no more than the kind and the direction.
func bsdCall(state byte, message string) call {
	const running, sleeping, stopped, onProcessor = 2, 3, 4, 7
	switch state {
	case running, onProcessor:
		return call{kind: model.WaitRunning}
	case stopped:
		return call{kind: model.WaitStopped}
	case sleeping:
	default:
		return call{}
	}
	on := func(kind model.WaitKind, file model.FileKind, writing bool) call {
		return call{kind: kind, files: []waitedFile{{descriptor{fd: -1, kind: file}, writing}}}
	}
	switch message {
	case "wait":
		return call{kind: model.WaitChild, endless: true}
	case "piperd", "pipe_rd":
		return on(model.WaitRead, model.FilePipe, false)
	case "pipewr", "pipe_wr", "pipdwt":
		return on(model.WaitWrite, model.FilePipe, true)
	case "fifoor", "fifoow", "fiford", "fifowr":
		c := on(model.WaitOpen, model.FileFIFO, strings.Contains(message, "w"))
		c.endless = true
		return c
	case "lockf":
		return call{kind: model.WaitLock, lock: lock{last: math.MaxInt64}}
	case "accept", "socket": // NetBSD has one message for both sides of a new connection
		return on(model.WaitAccept, model.FileSocket, false)
	case "connec":
		return on(model.WaitConnect, model.FileSocket, false)
	case "sbwait", "netio": // in either direction
		return on(model.WaitPoll, model.FileSocket, false)
	case "ttyin", "ttyraw":
		return on(model.WaitRead, model.FileTerminal, false)
	case "select", "poll", "kqread", "kqueue":
		return call{kind: model.WaitPoll}
	case "nanslp", "nanoslp":
		return call{kind: model.WaitSleep}
	case "pause", "sigsusp":
		return call{kind: model.WaitSignal, endless: true}
	case "sigwait":
		return call{kind: model.WaitSignal}
	case "uwait", "umtxn", "ucond", "usem", "urdlck", "uwrlck", "umtxpi", "parked", "psem", "futex", "lwpwait":
		return call{kind: model.WaitFutex}
	}
	return call{}
}

// decodeNetBSDFile reads NetBSD's struct kinfo_file, which without the kernel's addresses
// does not say which object a descriptor is for.
func decodeNetBSDFile(r record) descriptor {
	const (
		flagsAt, typeAt, vnodeTypeAt, fdAt           = 8, 16, 88, 108
		vnode, socketType, fifo, readFlag, writeFlag = 1, 2, 7, 1, 2
	)
	d := descriptor{fd: r.int32(fdAt), reads: r.int32(flagsAt)&readFlag != 0, writes: r.int32(flagsAt)&writeFlag != 0}
	switch kind := r.int32(typeAt); {
	case kind == socketType:
		d.kind = model.FileSocket
	case kind == vnode && r.int32(vnodeTypeAt) == fifo:
		d.kind = model.FileFIFO
	}
	return d
}

// decodeKinfoFile reads FreeBSD's struct kinfo_file. The kernel's addresses serve as inodes.
func decodeKinfoFile(r record) descriptor {
	const (
		typeAt, fdAt, flagsAt, vnodeTypeAt, deviceAt, inodeAt, peerAt, pathAt = 4, 8, 16, 32, 288, 304, 312, 368
		vnode, socketType, pipe, fifo                                         = 1, 2, 3, 4
		characterDevice, readFlag, writeFlag                                  = 4, 1, 2
	)
	d := descriptor{fd: r.int32(fdAt), reads: r.int32(flagsAt)&readFlag != 0, writes: r.int32(flagsAt)&writeFlag != 0}
	switch kind := r.int32(typeAt); kind {
	case pipe:
		d.kind = model.FilePipe
		d.object, d.peer = object{kind: d.kind, inode: r.uint64(inodeAt)}, object{kind: d.kind, inode: r.uint64(peerAt)}
	case socketType:
		d.kind, d.socket = model.FileSocket, decodeKinfoSocket(r)
		d.object = d.socket.object
	case vnode, fifo:
		if d.path = r.text(pathAt, 1024); kind == fifo {
			d.kind = model.FileFIFO
		} else if r.int32(vnodeTypeAt) == characterDevice && isTerminal(d.path) {
			d.kind = model.FileTerminal
		}
		d.object = object{d.kind, r.uint64(deviceAt), r.uint64(inodeAt)}
	}
	return d
}

func decodeKinfoSocket(r record) *socket {
	const (
		domainAt, typeAt, localAt, remoteAt, ownAt, peerAt, receivedAt = 36, 40, 48, 176, 304, 320, 332
		addressSize, unixDomain, stream                                = 128, 1, 1
	)
	s := &socket{object: socketObject(r.uint64(ownAt)), received: r.int32(receivedAt)}
	// The record does not say whether a socket listens. One that is bound and not connected is taken to.
	if r.int32(domainAt) == unixDomain {
		s.protocol, s.peer = model.SocketUnix, socketObject(r.uint64(peerAt))
		s.path, s.remotePath = r.text(localAt+2, addressSize-2), r.text(remoteAt+2, addressSize-2)
		s.connected = s.peer != object{}
		s.listening = s.path != "" && !s.connected
		return s
	}
	s.protocol = choose(r.int32(typeAt) == stream, model.SocketTCP, model.SocketUDP)
	s.local, s.remote = decodeSockaddr(r.bytes(localAt, addressSize)), decodeSockaddr(r.bytes(remoteAt, addressSize))
	s.listening = s.local.Port() != 0 && s.remote.Port() == 0
	return s
}

func decodeSockaddr(raw []byte) netip.AddrPort {
	const inet, inet6 = 2, 28
	switch port := binary.BigEndian.Uint16(raw[2:]); raw[1] {
	case inet:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case inet6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	}
	return netip.AddrPort{}
}

// decodeKinfoLock reads FreeBSD's struct kinfo_lockf. Only a POSIX lock has a taker.
func decodeKinfoLock(r record) listedLock {
	const pidAt, inodeAt = 12, 40
	return listedLock{lock: lock{kind: model.LockPOSIX, taker: r.int32(pidAt), last: math.MaxInt64}, inode: r.uint64(inodeAt)}
}
