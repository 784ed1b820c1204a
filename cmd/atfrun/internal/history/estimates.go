package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/caseorder"
	"github.com/atfrun/atfrun/report"
)

// An estimatesFile is the path of the file that holds the times of one suite's longest cases,
// or "" if the user has no store.
//
// The stored runs have those times too. But they can take seconds to read, and thirty
// runs of one case prune the last run of the whole suite.
type estimatesFile string

const (
	// estimatesDir is hidden so that STORE/* names only runs.
	estimatesDir = ".timings"

	// These keep the files quick to read and the directory small.
	maxEstimates     = 2000
	maxEstimatesSize = 2 << 20
	maxSuites        = 300

	// maxEstimate keeps the sums of a damaged file's times from overflowing.
	maxEstimate = 30 * 24 * time.Hour
)

type storedEstimate struct {
	Case model.CaseID  `json:"case"`
	Took time.Duration `json:"took_ns"`
}

func estimatesFileOf(root string) estimatesFile {
	store, err := report.DefaultStore()
	if err != nil {
		return ""
	}
	hash := fnv.New64a()
	hash.Write([]byte(root))
	return estimatesFile(filepath.Join(store.Dir, estimatesDir, fmt.Sprintf("%016x.json", hash.Sum64())))
}

// read returns no estimates for a file that is missing or damaged. The next write replaces it.
func (f estimatesFile) read() caseorder.Estimates {
	estimates := caseorder.Estimates{}
	if info, err := os.Stat(string(f)); err != nil || !info.Mode().IsRegular() || info.Size() > maxEstimatesSize {
		return estimates
	}
	var stored []storedEstimate
	if data, err := os.ReadFile(string(f)); err != nil || json.Unmarshal(data, &stored) != nil {
		return estimates
	}
	for _, e := range stored {
		estimates[e.Case] = min(max(e.Took, 0), maxEstimate)
	}
	return estimates
}

// write replaces the file in one step. It does not make the store itself, so a run that
// was given a directory of its own leaves nothing in a home that has no store.
func (f estimatesFile) write(estimates caseorder.Estimates) error {
	if f == "" {
		return ErrNoStore
	}
	stored := make([]storedEstimate, 0, len(estimates))
	for id, took := range estimates {
		stored = append(stored, storedEstimate{id, took})
	}
	slices.SortFunc(stored, func(a, b storedEstimate) int { return cmp.Compare(b.Took, a.Took) })
	data, err := json.Marshal(stored[:min(len(stored), maxEstimates)])
	if err != nil {
		return err
	}
	dir := filepath.Dir(string(f))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	temp, err := os.CreateTemp(dir, "")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), string(f))
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	pruneEstimates(dir)
	return nil
}

// pruneEstimates removes the files of the suites that ran longest ago. It ignores errors,
// since the next run tries again.
func pruneEstimates(dir string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) <= maxSuites {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range files[min(len(files), maxSuites):] {
		os.Remove(filepath.Join(dir, info.Name()))
	}
}
