package waits

import (
	"context"
	"encoding/binary"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// networkOf names a process's network namespace.
func networkOf(pid int) string {
	name, _ := os.Readlink(procDir(pid) + "/ns/net")
	return name
}

// readNetwork lists the sockets in a process's network namespace. gopsutil's list lacks
// what ties a socket to its peer: the inode, the bytes unread, and a Unix socket's other end.
func readNetwork(_ context.Context, pid int) []socket {
	dir := procDir(pid) + "/net/"
	var local []socket
	if networkOf(pid) == networkOf(os.Getpid()) {
		local = readUnixSockets()
	}
	if local == nil {
		local = parseUnixTable(readText(dir + "unix"))
	}
	return slices.Concat(local,
		parseSockets(readText(dir+"tcp")+readText(dir+"tcp6"), model.SocketTCP),
		parseSockets(readText(dir+"udp")+readText(dir+"udp6"), model.SocketUDP))
}

// readUnixSockets asks sock_diag, since /proc does not give a Unix socket's peer. That may
// be a module which is not there, and it sees only our own namespace.
func readUnixSockets() []socket {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	// A netlink header, and a struct unix_diag_req.
	const showName, showPeer, showPending, showQueues = 1, 4, 8, 16
	request, order := make([]byte, 40), binary.NativeEndian
	order.PutUint32(request, uint32(len(request)))
	order.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	order.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	request[16] = unix.AF_UNIX
	order.PutUint32(request[20:], ^uint32(0)) // every state
	order.PutUint32(request[28:], showName|showPeer|showPending|showQueues)
	if unix.Sendto(fd, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return nil
	}
	var sockets []socket
	for buffer := make([]byte, 64<<10); ; {
		// The kernel has each part ready by the time that it is asked for.
		n, _, err := unix.Recvfrom(fd, buffer, unix.MSG_DONTWAIT)
		if err != nil {
			return sockets
		}
		messages, _ := syscall.ParseNetlinkMessage(buffer[:n])
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return sockets
			}
			sockets = append(sockets, parseUnixSocket(message.Data))
		}
	}
}
