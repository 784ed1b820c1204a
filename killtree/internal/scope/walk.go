package scope

import "github.com/atfrun/atfrun/proclist"

func init() {
	provide(Walk, implementation{open: func(*Scope) (mechanism, error) { return parentLinks{}, nil }})
}

// parentLinks is the walk strategy. All that it knows is where to begin.
type parentLinks struct{ passive }

func (parentLinks) seeds(v view) ([]proclist.Process, error) { return v.roots, nil }
