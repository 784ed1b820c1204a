// Package rawcall makes system calls for a bare fork: a fork of a Go process that
// never calls exec. It works on Linux, NetBSD and FreeBSD.
//
// A bare fork has one thread, no Go runtime and no heap. So all the code that it runs,
// here and in the caller, must be nosplit and norace, must not allocate, panic or store
// a pointer, and may use only its stack and package variables. Keep calls shallow: even
// without optimisation (-gcflags=all='-N -l', as debuggers build), the linker allows a
// nosplit chain only about 800 bytes of stack.
package rawcall
