//go:build linux || darwin || windows

package waits

import (
	"context"
	"net/netip"
	"syscall"

	// Unlike gopsutil's process package, this one does no work when a program starts.
	"github.com/shirou/gopsutil/v4/net"

	"github.com/atfrun/atfrun/atf/model"
)

// socketsOf returns the sockets of a process that have an address.
func socketsOf(ctx context.Context, pid int) []model.Socket {
	connections, _ := net.ConnectionsPidWithContext(ctx, "all", int32(pid)) // none are shown if it fails
	var sockets []model.Socket
	for _, c := range connections {
		s := model.Socket{Protocol: model.SocketTCP, Local: addressOf(c.Laddr), Remote: addressOf(c.Raddr), Listening: c.Status == "LISTEN"}
		switch {
		case c.Family == syscall.AF_UNIX:
			// Only a server's end has a name.
			s = model.Socket{Protocol: model.SocketUnix, Local: c.Laddr.IP, Listening: c.Laddr.IP != ""}
		case c.Type == syscall.SOCK_DGRAM:
			s.Protocol, s.Listening = model.SocketUDP, s.Local != "" && s.Remote == ""
		}
		if s.Listening || s.Remote != "" {
			sockets = append(sockets, s)
		}
	}
	return sockets
}

func addressOf(address net.Addr) string {
	if address.Port == 0 {
		return ""
	}
	ip, err := netip.ParseAddr(address.IP)
	if err != nil {
		ip = netip.IPv4Unspecified() // macOS writes "*"
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(address.Port)).String()
}
