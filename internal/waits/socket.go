package waits

import (
	"net/netip"

	"github.com/atfrun/atfrun/atf/model"
)

// A socket is an entry in the system's tables.
type socket struct {
	// object is none for a socket that no descriptor refers to, such as one not yet accepted.
	object        object
	protocol      model.SocketKind
	local, remote netip.AddrPort
	// path and remotePath are the names of a Unix socket and of its peer.
	path, remotePath     string
	listening, connected bool
	// closed is set once the peer has closed its end.
	closed bool
	// received counts the bytes that wait to be read, and unread those that wait at the peer.
	received, unread int
	// peer is the other end if that is on this machine, or the listener if unaccepted is set.
	peer       object
	unaccepted bool
	// pending are the clients that a Unix listener has not accepted.
	pending []object
}

func (s socket) describe() model.Socket {
	described := model.Socket{
		Protocol: s.protocol, Local: s.path, Remote: s.remotePath,
		Listening: s.listening, Unaccepted: s.unaccepted, Unread: s.unread,
	}
	if s.local.Port() != 0 {
		described.Local = s.local.String()
	}
	if s.remote.Port() != 0 {
		described.Remote = s.remote.String()
	}
	return described
}

// linkPeers finds the other end of each connected socket among those of one network.
func linkPeers(sockets []socket) {
	type addresses struct {
		protocol      model.SocketKind
		local, remote netip.AddrPort
	}
	byAddresses, byObject := make(map[addresses]*socket), make(map[object]*socket)
	for i := range sockets {
		switch s := &sockets[i]; {
		case s.object == object{}:
		case s.protocol == model.SocketUnix:
			byObject[s.object] = s
		case s.listening:
			byAddresses[addresses{protocol: s.protocol, local: s.local}] = s
		default:
			byAddresses[addresses{s.protocol, s.local, s.remote}] = s
		}
	}
	for i := range sockets {
		s := &sockets[i]
		if peer := byObject[s.peer]; peer != nil {
			s.remotePath, s.unread = peer.path, choose(peer.listening, 0, peer.received)
		}
		for _, waiting := range s.pending {
			if client := byObject[waiting]; client != nil {
				client.peer, client.remotePath, client.unaccepted = s.object, s.path, true
			}
		}
		if s.remote.Port() == 0 || s.closed {
			continue
		}
		if peer := byAddresses[addresses{s.protocol, s.remote, s.local}]; peer != nil {
			s.peer, s.unread = peer.object, peer.received
			continue
		}
		for _, address := range listenerAddresses(s) {
			if listener := byAddresses[addresses{protocol: s.protocol, local: netip.AddrPortFrom(address, s.remote.Port())}]; listener != nil {
				s.peer, s.unaccepted = listener.object, s.protocol == model.SocketTCP
				break
			}
		}
	}
}

// listenerAddresses returns the addresses to which the listener that s connects to may be bound.
func listenerAddresses(s *socket) []netip.Addr {
	remote := s.remote.Addr()
	switch {
	case !remote.IsLoopback() && remote != s.local.Addr():
		// It may be another machine's, whatever listens on the same port here.
		return []netip.Addr{remote}
	case remote.Is4():
		return []netip.Addr{remote, netip.IPv4Unspecified(), netip.IPv6Unspecified()}
	}
	return []netip.Addr{remote, netip.IPv6Unspecified()}
}
