//go:build !(linux || darwin || netbsd || freebsd)

package proclist

import "errors"

func activity(int) (Activity, error) { return Activity{}, errors.ErrUnsupported }
