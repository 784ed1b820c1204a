//go:build unix

package scope

import "hash/crc32"

// A limitMark is a value for a hard resource limit, too large to limit anything.
// The kernel copies it to every descendant, however that is started, and keeps
// it through exec, setsid and an emptied environment.
//
// A hard limit can only fall, and a supervisor may run inside another's tree. So
// the value has a field for each level of nesting, all ones while it is unused:
//
//	| 0 1 0 | salt, 10 bits | pid, 17 bits | pid, 17 bits | pid, 17 bits |
//
// A supervisor writes its pid into the first unused field. That lowers the value,
// keeps the outer supervisors' marks, and differs from the mark of every other
// living supervisor. The salt, which the outermost one chooses, tells it from a
// dead one that had the same pid.
type limitMark struct {
	value uint64
	// innerBits is how many of the low bits are left to nested supervisors.
	innerBits int
}

const (
	pidBits     = 17
	unusedField = 1<<pidBits - 1
	fieldBits   = 3 * pidBits
	saltBits    = 10
	// lowestMark is below every mark, and above any limit that is meant as one.
	lowestMark = 1 << (fieldBits + saltBits)
)

// newLimitMark returns the mark of a supervisor that inherited this hard limit.
// There is none if the limit is a real one, or the supervisors nest too deeply.
func newLimitMark(inherited uint64, pid int, tag string) (_ limitMark, ok bool) {
	if inherited < lowestMark || pid >= unusedField {
		return limitMark{}, false
	}
	if inherited >= 2*lowestMark { // unlimited, or as good as that
		salt := uint64(crc32.ChecksumIEEE([]byte(tag))) % (1 << saltBits)
		inherited = lowestMark | salt<<fieldBits | (1<<fieldBits - 1)
	}
	for shift := fieldBits - pidBits; shift >= 0; shift -= pidBits {
		if inherited>>shift&unusedField == unusedField {
			return limitMark{inherited&^(unusedField<<shift) | uint64(pid)<<shift, shift}, true
		}
	}
	return limitMark{}, false
}

// covers reports whether a process with this limit descends from the mark's supervisor.
func (m limitMark) covers(limit uint64) bool { return limit>>m.innerBits == m.value>>m.innerBits }
