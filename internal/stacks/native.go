package stacks

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

// A Debugger is a program that can print another's threads.
type Debugger struct {
	Name string
	// Args returns its arguments. With kill, it ends the process and does not let it go.
	Args  func(pid int, kill bool) []string
	Parse func(output string) []model.Stack
}

// Debuggers returns those that are known, quickest first. None reads a file of the
// user's settings or runs a script that the program names.
func Debuggers() []Debugger {
	depth := strconv.Itoa(MaxFrames)
	return []Debugger{
		{Name: "eu-stack", Parse: parseEuStack, Args: func(pid int, _ bool) []string { // it is for Linux alone
			return []string{"--source", "--module", "--inlines", "-n", depth, "-p", strconv.Itoa(pid)}
		}},
		{Name: "gdb", Parse: parseGDB, Args: func(pid int, kill bool) []string {
			args := []string{"-nx", "-batch", "-iex", "set auto-load off", "-p", strconv.Itoa(pid)}
			for _, command := range []string{
				"set width 0", "set print frame-arguments none", "set print frame-info location-and-address", "set filename-display absolute",
				"info sharedlibrary", "thread apply all backtrace " + depth,
			} {
				args = append(args, "-ex", command)
			}
			if kill {
				args = append(args, "-ex", "kill")
			}
			return args
		}},
		{Name: "lldb", Parse: parseLLDB, Args: func(pid int, kill bool) []string {
			last := "process detach"
			if kill {
				last = "process kill"
			}
			return []string{
				"--no-lldbinit", "--no-use-colors", "--batch", "-O", "settings set target.load-script-from-symbol-file false",
				"-O", `settings set frame-format "frame\t{${module.file.fullpath}}\t{${function.name-without-args}}\t{${line.file.fullpath}:${line.number}}\n"`,
				"-p", strconv.Itoa(pid), "-o", "thread backtrace -c " + depth + " all", "-o", last,
			}
		}},
	}
}

// A nativeFrame is a frame with the executable or library that its code is in. An empty
// module is the executable.
type nativeFrame struct {
	model.Frame
	module string
}

type nativeThreads [][]nativeFrame

func (t nativeThreads) add(frame nativeFrame) {
	if last := len(t) - 1; last >= 0 && len(t[last]) < MaxFrames {
		t[last] = append(t[last], frame)
	}
}

func (t nativeThreads) stacks() []model.Stack {
	var all []model.Stack
	for _, thread := range t {
		stack := model.Stack{Kind: model.ThreadStack}
		for _, frame := range thread {
			frame.Own = frame.isOwn()
			stack.Frames = append(stack.Frames, frame.Frame)
		}
		all = append(all, stack)
	}
	return merge(all)
}

func (f nativeFrame) isOwn() bool {
	// A template's name follows its result type.
	name := f.Function[:strings.IndexAny(f.Function+"(", "<(")]
	name = name[strings.LastIndexByte(name, ' ')+1:]
	isFramework := hasPrefixIn(name, "std::", "core::", "testing::", "atf_tc_", "atf_tp_", "atf::", "__") || name == "_start"
	return !isFramework && !isLibraryHeader(f.File) && !IsSystemFile(f.module) && !strings.HasPrefix(f.module, "[")
}

func isLibraryHeader(file string) bool {
	return strings.Contains(file, "/usr/include/") || strings.Contains(file, "/include/c++/") || strings.HasPrefix(file, "/rustc/")
}

// IsSystemFile reports whether an executable or library is one that the system installed.
func IsSystemFile(file string) bool {
	return hasPrefixIn(file, "/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/libexec/", "/rescue/", "/System/", "/nix/store/",
		"/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/lib32/", "/usr/lib64/", "/usr/libexec/", "/usr/pkg/")
}

func hasPrefixIn(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// cutFrameStart takes "#3  0x00007f1fc6ad4517 " off a line. The address may be missing.
func cutFrameStart(line string) (address uint64, rest string, isFrame bool) {
	number, rest, _ := strings.Cut(line, " ")
	if _, err := strconv.Atoi(strings.TrimPrefix(number, "#")); err != nil || number[0] != '#' {
		return 0, "", false
	}
	rest = strings.TrimLeft(rest, " ")
	if word, after, _ := strings.Cut(rest, " "); strings.HasPrefix(word, "0x") {
		address, _ = strconv.ParseUint(word, 0, 64)
		rest = after
	}
	return address, rest, true
}

// parseEuStack reads "TID 7:", then for each frame "#0  0xADDRESS FUNCTION - MODULE"
// and perhaps an indented FILE:LINE:COLUMN.
func parseEuStack(output string) []model.Stack {
	var threads nativeThreads
	for line := range strings.SplitSeq(output, "\n") {
		if strings.HasPrefix(line, "TID ") {
			threads = append(threads, nil)
		} else if _, rest, isFrame := cutFrameStart(line); isFrame {
			function, module, _ := strings.Cut(" "+rest, " - ")
			threads.add(nativeFrame{model.Frame{Function: strings.TrimSpace(function)}, module})
		} else if position, ok := strings.CutPrefix(line, "    "); ok && len(threads) > 0 && len(threads[len(threads)-1]) > 0 {
			thread := threads[len(threads)-1]
			file, number := cutLine(position)
			if withoutColumn, first := cutLine(file); first > 0 {
				file, number = withoutColumn, first
			}
			if frame := &thread[len(thread)-1]; frame.File == "" {
				frame.File, frame.Line = file, number
			}
		}
	}
	return threads.stacks()
}

// parseGDB reads the table of libraries, and after each "Thread 2 (...):" frames such
// as "#1  0xADDRESS in FUNCTION (a=...) at FILE:LINE".
func parseGDB(output string) []model.Stack {
	type library struct {
		from, to uint64
		path     string
	}
	var libraries []library
	var threads nativeThreads
	for line := range strings.SplitSeq(output, "\n") {
		address, rest, isFrame := cutFrameStart(line)
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "0x") && len(fields) >= 4 && strings.Contains(line, "/"):
			from, _ := strconv.ParseUint(fields[0], 0, 64)
			to, _ := strconv.ParseUint(fields[1], 0, 64)
			libraries = append(libraries, library{from, to, line[strings.IndexByte(line, '/'):]})
		case strings.HasPrefix(line, "Thread ") && strings.HasSuffix(line, ":"):
			threads = append(threads, nil)
		case isFrame:
			frame := parseGDBFrame(strings.TrimPrefix(rest, "in "))
			if i := slices.IndexFunc(libraries, func(l library) bool { return l.from <= address && address <= l.to }); i >= 0 {
				frame.module = libraries[i].path
			}
			threads.add(frame)
		}
	}
	return threads.stacks()
}

func parseGDBFrame(text string) (frame nativeFrame) {
	if call, position, ok := strings.Cut(text, ") at "); ok {
		frame.File, frame.Line = cutLine(position)
		text, frame.File = call, path.Clean(frame.File)
	} else if call, module, ok := strings.Cut(text, ") from "); ok {
		text, frame.module = call, module
	}
	if arguments := strings.LastIndex(text, " ("); arguments < 0 {
		frame.Function, frame.module = text, "[kernel]" // "<signal handler called>"
	} else if text[:arguments] != "??" {
		frame.Function = text[:arguments]
	}
	return frame
}

// parseLLDB reads the frames that follow the command for them, in the format that Args sets.
func parseLLDB(output string) []model.Stack {
	var threads nativeThreads
	_, output, _ = strings.Cut(output, "(lldb) thread backtrace")
	for line := range strings.SplitSeq(output, "\n") {
		line = strings.TrimLeft(line, " *")
		if strings.HasPrefix(line, "thread #") {
			threads = append(threads, nil)
		} else if fields := strings.Split(line, "\t"); len(fields) == 4 && fields[0] == "frame" {
			frame := nativeFrame{module: fields[1]}
			frame.File, frame.Line = cutLine(fields[3])
			// Code that was inlined may get the name of the function that it is in.
			isMisnamed := strings.HasPrefix(fields[2], "std::") && path.IsAbs(frame.File) && !isLibraryHeader(frame.File)
			if !isMisnamed && !strings.HasPrefix(fields[2], "___lldb_unnamed_symbol") {
				frame.Function = fields[2]
			}
			threads.add(frame)
		}
	}
	return threads.stacks()
}
