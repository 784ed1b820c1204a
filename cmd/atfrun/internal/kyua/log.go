package kyua

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// A logLevel is the least important kind of entry that a log takes.
type logLevel int

const (
	logError logLevel = iota
	logWarning
	logInfo
)

const logTimeLayout = "20060102-150405"

func parseLogLevel(name string) (logLevel, error) {
	i := slices.Index([]string{"error", "warning", "info", "debug"}, name)
	if i < 0 {
		return 0, getopt.Error("Unrecognized log level '" + name + "'")
	}
	return min(logLevel(i), logInfo), nil
}

// A logFile records what one command did. A failure to write it never fails the
// command. The zero value records nothing.
type logFile struct {
	out   *outlet.Outlet
	level logLevel
}

// openLog starts the log at path afresh. If path is empty it uses kyua's name for this
// second, and keeps what another command, perhaps a real kyua, has written there.
func openLog(path string, level logLevel) (log logFile, err error) {
	log.level = level
	isDefault, create := path == "", os.O_CREATE
	if isDefault {
		dir := kyuaDir("logs", "")
		if dir == "" { // In a shared directory, a file that exists may be another user's link.
			dir, create = os.TempDir(), os.O_CREATE|os.O_EXCL
		}
		path = filepath.Join(dir, "kyua."+time.Now().UTC().Format(logTimeLayout)+".log")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return log, err
	}
	if !isDefault {
		log.out, err = openOutput(path)
		return log, err
	}
	log.out, err = outlet.Open(path, func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|create, 0o666) })
	return log, err
}

func (l logFile) add(level logLevel, text string) {
	if l.out != nil && level <= l.level {
		fmt.Fprintf(l.out, "%s %c %d %s\n", time.Now().UTC().Format(logTimeLayout), "EWI"[level], os.Getpid(),
			report.Printable(text))
	}
}

func (l logFile) close() { _ = l.out.Close() }
