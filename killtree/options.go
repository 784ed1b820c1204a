package killtree

// Options change how trees are started. The functions [Start] and [NewSupervisor]
// use the zero value.
type Options struct {
	// Expendable has Linux kill the tree's processes before any others when memory
	// runs out, by an oom_score_adj of 1000. Otherwise it may choose the caller and
	// its supervisor, which leaves nobody to end the tree. It needs [Init], and does
	// nothing on other systems.
	Expendable bool
}
