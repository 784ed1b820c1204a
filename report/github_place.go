package report

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/realpath"
)

// A sourcePlace is a line of a file, whose path is from the top of the repository. The
// zero value is nowhere.
type sourcePlace struct {
	file string
	line int
}

// placeOfFailure returns the first "FILE:LINE: " of a result that names a file in workspace.
func placeOfFailure(r *model.Result, root, workspace string) sourcePlace {
	const maxTried = 20
	workspace, err := realpath.Of(workspace)
	if err != nil || !filepath.IsAbs(workspace) {
		return sourcePlace{}
	}
	// For a check that lets the case go on, atf-c has the place only on stderr.
	_, check, _ := strings.Cut(string(r.Stderr.Head), "*** Check failed: ")
	check, _, _ = strings.Cut(check, "\n")
	tried := 0
	for _, message := range slices.Concat([]string{r.Reason}, r.Details, []string{check}) {
		for field := range strings.SplitSeq(message+" ", ": ") {
			name, line := cutNumber(field)
			if before, first := cutNumber(name); first > 0 { // the other was a column
				name, line = before, first
			}
			if line == 0 {
				continue
			}
			if file := findSource(name, filepath.Join(root, r.Case.Program), workspace); file != "" {
				return sourcePlace{file, line}
			}
			if tried++; tried == maxTried {
				return sourcePlace{}
			}
		}
	}
	return sourcePlace{}
}

// cutNumber splits "TEXT:NUMBER". For anything else the number is 0.
func cutNumber(s string) (before string, number int) {
	at := strings.LastIndexByte(s, ':')
	if n, err := strconv.ParseUint(strings.TrimSpace(s[at+1:]), 10, 31); at > 0 && err == nil {
		return s[:at], int(n)
	}
	return s, 0
}

// findSource returns a file's path from workspace, or "". A relative name is from wherever
// the compiler ran, so it is tried in each directory from the program's upwards. The path
// of the program comes first, since that of a Go package is its directory.
func findSource(name, program, workspace string) string {
	candidates := []string{name}
	if !filepath.IsAbs(name) {
		candidates = nil
		for dir := program; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
		candidates = append(candidates, filepath.Join(workspace, name))
	} else if filepath.VolumeName(name) != "" && !strings.EqualFold(filepath.VolumeName(name), filepath.VolumeName(workspace)) {
		return "" // to look at \\host\share would be to contact it
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err != nil || !info.Mode().IsRegular() {
			continue
		}
		resolved, _ := realpath.Of(candidate)
		if relative, err := filepath.Rel(workspace, resolved); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return ""
}
