package supervisor

import "golang.org/x/sys/unix"

const sysSignalMask = unix.SYS_SIGPROCMASK
