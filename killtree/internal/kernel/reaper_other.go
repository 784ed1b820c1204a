//go:build darwin || netbsd

package kernel

// WakeWhenOrphaned does nothing: these kernels send no signal at a parent's death.
func WakeWhenOrphaned() {}
