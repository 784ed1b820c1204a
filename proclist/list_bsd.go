//go:build darwin || netbsd || freebsd

package proclist

import "errors"

func checkReliable() error { return checkOwnRecord() }

func find(pid int) (Process, error) {
	k, err := findRecord(pid)
	return k.Process, err
}

func findRecord(pid int) (kinfo, error) {
	found, err := recordOf(pid)
	if err != nil {
		return kinfo{}, err
	}
	// NetBSD and macOS answer a missing pid with no record and no error, and
	// FreeBSD answers a thread's id with its process.
	if len(found) == 0 || found[0].PID != pid {
		return kinfo{}, ErrGone
	}
	k := found[0]
	err = fillMissing(&k.Process)
	return k, err
}

func list() ([]Process, error) {
	const expected = 512
	records, err := allRecords(expected)
	if err != nil {
		return nil, err
	}
	all := make([]Process, 0, len(records))
	for _, k := range records {
		if err := fillMissing(&k.Process); err == nil {
			all = append(all, k.Process)
		} else if !errors.Is(err, ErrGone) {
			return nil, err
		}
	}
	return all, nil
}
