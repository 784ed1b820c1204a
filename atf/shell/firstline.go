package shell

import (
	"fmt"
	"path"

	"github.com/atfrun/atfrun/internal/shebang"
)

// A firstLine is a script's first line, and the command that it runs.
type firstLine struct {
	shebang.Line
	shebang.Command
}

func readFirstLine(script string) (firstLine, error) {
	line, err := shebang.Read(script)
	return firstLine{line, shebang.Split(line.Text)}, err
}

func (f firstLine) namesAtfSh() bool { return path.Base(f.Name) == "atf-sh" }

// needsEnv reports whether only env itself can give the script the environment
// that the line asks for.
func (f firstLine) needsEnv() bool { return f.Unsets || f.Guessed }

func (f firstLine) defect(script string) error {
	if defect := f.Defect(); defect != "" {
		return fmt.Errorf("%s: %s", script, defect)
	}
	return nil
}
