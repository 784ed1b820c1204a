package scope

import "github.com/atfrun/atfrun/killtree/internal/kernel"

func (*Scope) awaitRoot(root *ownRoot) { root.Finish(kernel.AwaitExit(root.PID)) }
