package scope

import "github.com/atfrun/atfrun/proclist"

func init() {
	registerStrategy(Walk, implementation{open: func(*Scope) (mechanism, error) { return parentLinks{}, nil }})
}

// parentLinks is the walk strategy. It only supplies the roots as seeds.
type parentLinks struct{ noopMechanism }

func (parentLinks) seeds(v systemView) ([]proclist.Process, error) { return v.roots, nil }
