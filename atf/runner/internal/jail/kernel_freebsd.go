package jail

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Enter makes cmd start in the jail. The child attaches before it changes its user and
// directory, so it may run as any user, and its directory is looked up in the jail.
func Enter(cmd *exec.Cmd, name string) error {
	id, err := find(name)
	if err != nil {
		return fmt.Errorf("cannot enter the jail %s: %w", name, err)
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Jail = id
	return nil
}

// maxChildren returns how many jails the caller's own jail may hold.
func maxChildren() int {
	limit, _ := unix.SysctlUint32("security.jail.children.max") // a kernel without it allows none
	return int(limit)
}

func find(name string) (id int, err error) { return get(cString("name"), cString(name)) }

// list returns the names of the live jails below the caller's own.
func list() (names []string, err error) {
	for last := int32(0); ; {
		name := make([]byte, maxNameLength+1)
		id, err := get(cString("lastjid"), unsafe.Slice((*byte)(unsafe.Pointer(&last)), 4), cString("name"), name)
		if errors.Is(err, errNotFound) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		names, last = append(names, unix.ByteSliceToString(name)), int32(id)
	}
}

// get calls jail_get with each parameter's name and then its value.
func get(params ...[]byte) (id int, err error) {
	vector := make([]unix.Iovec, len(params))
	for i, param := range params {
		vector[i].Base = &param[0]
		vector[i].SetLen(len(param))
	}
	result, _, errno := unix.Syscall(unix.SYS_JAIL_GET, uintptr(unsafe.Pointer(&vector[0])), uintptr(len(vector)), 0)
	switch errno {
	case 0:
		return int(result), nil
	case unix.ENOENT:
		return 0, errNotFound
	}
	return 0, os.NewSyscallError("jail_get", errno)
}

func remove(id int) error {
	_, _, errno := unix.Syscall(unix.SYS_JAIL_REMOVE, uintptr(id), 0, 0)
	switch errno {
	case 0:
		return nil
	case unix.EINVAL:
		return errNotFound
	}
	return os.NewSyscallError("jail_remove", errno)
}

func cString(text string) []byte { return []byte(text + "\x00") }
