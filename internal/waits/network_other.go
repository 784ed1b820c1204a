//go:build !linux

package waits

import "context"

// Only Linux describes sockets apart from their descriptors.

func networkOf(int) string                      { return "" }
func readNetwork(context.Context, int) []socket { return nil }
