package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

func TestCgroupLimitsOfAncestorsCount(t *testing.T) {
	mount := t.TempDir()
	for file, text := range map[string]string{
		"user/pids.max": "500\n", "user/pids.current": "100\n", "user/app/pids.max": "max\n",
		"memory/box/memory.limit_in_bytes": "104857600\n",
	} {
		path := filepath.Join(mount, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	r := cgroupLimits([]string{mount + "/user/app", mount + "/user", mount}, []string{mount + "/memory/box", mount + "/memory"})
	for _, c := range []struct {
		trees []shapes.Demand
		want  string
	}{
		{[]shapes.Demand{{Tasks: 200, Memory: 50 << 20}}, ""},
		{[]shapes.Demand{{Tasks: 200}, {Tasks: 1}}, "the 400 left under " + mount + "/user/pids.max"},
		{[]shapes.Demand{{Memory: 51 << 20}}, "memory.limit_in_bytes"},
	} {
		if err := r.checkFit(c.trees...); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("checkFit(%v) = %v, want %q", c.trees, err, c.want)
		}
	}
}
