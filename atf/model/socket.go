package model

import "github.com/atfrun/atfrun/atf/internal/enum"

// A Socket is one end of a connection, or a listener. An address is HOST:PORT, a
// path, "@" and an abstract name, or empty.
type Socket struct {
	Protocol  SocketKind `json:"protocol"`
	Local     string     `json:"local,omitempty"`
	Remote    string     `json:"remote,omitempty"`
	Listening bool       `json:"listening,omitempty"`
	// Unaccepted is set if the listener had not accepted this connection.
	Unaccepted bool `json:"unaccepted,omitempty"`
	// Unread counts the bytes that had reached a local peer, and that it had not read.
	Unread int `json:"unread,omitempty"`
}

// A SocketKind is the protocol that a socket uses.
type SocketKind uint8

// The kinds of socket.
const (
	SocketOther SocketKind = iota
	SocketTCP
	SocketUDP
	SocketUnix
)

var socketKindNames = []string{"other", "tcp", "udp", "unix"}

// MarshalText implements [encoding.TextMarshaler].
func (k SocketKind) MarshalText() ([]byte, error) { return enum.Marshal(socketKindNames, k) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *SocketKind) UnmarshalText(text []byte) error {
	return enum.Parse(k, "protocol", socketKindNames, text)
}
