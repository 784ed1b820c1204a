package setting

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// A Duration is written as for GNU timeout, a number with an optional s, m, h
// or d, or as in Go: 250ms, 1m30s. A tiny one is rounded up, since 0 means that
// there is no limit.
type Duration time.Duration

// longest stands for every duration that is too long to count. It leaves room
// to add the time of day.
const longest = Duration(100 * 365 * 24 * time.Hour)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	if parsed, err := time.ParseDuration(string(text)); err == nil && text[0] != '-' {
		if parsed == 0 && strings.ContainsAny(string(text), "123456789") {
			parsed = 1
		}
		*d = min(Duration(parsed), longest)
		return nil
	}
	parsed, ok := ParseGNUDuration(strings.TrimSpace(string(text)))
	if !ok {
		return fmt.Errorf("invalid duration %q: want seconds, or a number with a unit, such as 250ms, 1.5m, 2h or 1d", text)
	}
	*d = Duration(parsed)
	return nil
}

// ParseGNUDuration reads only those forms of a [Duration] that GNU timeout takes.
func ParseGNUDuration(text string) (time.Duration, bool) {
	units := []struct {
		suffix string
		size   time.Duration
	}{{"", time.Second}, {"s", time.Second}, {"m", time.Minute}, {"h", time.Hour}, {"d", 24 * time.Hour}}
	for _, unit := range units {
		number, ok := strings.CutSuffix(strings.TrimLeft(text, " \t\n\v\f\r"), unit.suffix)
		if !ok || strings.Contains(number, "_") {
			continue
		}
		if lower := strings.ToLower(number); strings.HasPrefix(strings.TrimLeft(lower, "+-"), "0x") && !strings.Contains(lower, "p") {
			number += "p0" // C lets a hexadecimal number go without an exponent
		}
		n, err := strconv.ParseFloat(number, 64)
		if (err == nil || errors.Is(err, strconv.ErrRange)) && n >= 0 {
			return time.Duration(math.Ceil(min(n*float64(unit.size), float64(longest)))), true
		}
	}
	return 0, false
}

// Get returns the duration in Go's own type.
func (d Duration) Get() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return d.Get().String() }

// A Size is a number of bytes above 0, written as for required_memory: 512K, 1.5G.
type Size model.Size

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	var metadata model.Metadata
	if err := metadata.Set("required_memory", string(text)); err != nil || metadata.Memory == 0 {
		return fmt.Errorf("invalid size %q: want bytes, or a number with K, M, G or T", text)
	}
	*s = Size(metadata.Memory)
	return nil
}

// A Count is a whole number from 0.
type Count int

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 30)
	if err != nil {
		return fmt.Errorf("invalid count %q: want a whole number, such as 3", text)
	}
	*c = Count(n)
	return nil
}

// Jobs is a number of job slots, or "auto" for one for each processor that
// this process may use.
type Jobs int

// maxJobs is far above any use, and keeps a slip from exhausting the machine.
const maxJobs = 4096

// UnmarshalText implements [encoding.TextUnmarshaler].
func (j *Jobs) UnmarshalText(text []byte) error {
	if string(text) == "auto" {
		*j = Jobs(runtime.GOMAXPROCS(0)) // heeds affinity and a container's quota
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 || n > maxJobs {
		return fmt.Errorf("invalid number of jobs %q: want 1 to %d, or auto", text, maxJobs)
	}
	*j = Jobs(n)
	return nil
}

// A Shard is written I/N: part I, from 1, of N.
type Shard struct{ Index, Count int }

const maxShards = 100_000

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Shard) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count || count > maxShards {
		return fmt.Errorf("invalid shard %q: want I/N, such as 1/4, with I from 1 to N and N up to %d", text, maxShards)
	}
	*s = Shard{Index: index, Count: count}
	return nil
}
