//go:build unix

package scope

import "errors"

var errNoJobs = errors.New("job objects exist only on Windows")

func (s *Scope) newPortableMechanism(one Strategy, tag string) (mechanism, error) {
	switch one {
	case Walk:
		return parentLinks{}, nil
	case Group:
		return processGroups{}, nil
	case Marker:
		return &marker{tag: tag}, nil
	default:
		return nil, Check(one)
	}
}
