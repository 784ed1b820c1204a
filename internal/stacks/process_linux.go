package stacks

import (
	"debug/elf"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Executable returns a path at which the file that a process runs can be read. This
// one holds even if the file was removed, or is in another mount namespace.
func Executable(pid int, _ string) string { return fmt.Sprintf("/proc/%d/exe", pid) }

// WithImage calls read with a stopped process. It needs the right to trace the process,
// which Yama's usual setting gives to an ancestor, though not to a debugger beside it.
func WithImage(pid int, read func(Image) error) error {
	dir := "/proc/" + strconv.Itoa(pid)
	executable, err := elf.Open(dir + "/exe")
	if err != nil {
		return err
	}
	defer executable.Close()
	memory, err := os.Open(dir + "/mem")
	if err != nil {
		return err
	}
	defer memory.Close()
	auxv, err := os.ReadFile(dir + "/auxv")
	if err != nil {
		return err
	}
	image := Image{Executable: executable, Memory: memory, Threads: threadsIn(dir + "/task/")}
	for ; len(auxv) > 0; auxv = tail(auxv, 2*wordSize) {
		const atEntry = 9
		if wordAt(auxv, 0) == atEntry {
			image.Entry = wordAt(auxv, 1)
		}
	}
	return read(image)
}

// threadsIn leaves out a thread that cannot be read. Only a goroutine that it was
// running is lost by that.
func threadsIn(dir string) (threads []Registers) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		text, _ := os.ReadFile(dir + entry.Name() + "/syscall")
		if fields := strings.Fields(string(text)); len(fields) >= 3 {
			sp, _ := strconv.ParseUint(fields[len(fields)-2], 0, 64)
			pc, _ := strconv.ParseUint(fields[len(fields)-1], 0, 64)
			threads = append(threads, Registers{sp, pc})
		}
	}
	return threads
}
