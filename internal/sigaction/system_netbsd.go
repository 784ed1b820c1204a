package sigaction

const (
	sysAction = 340 // __sigaction_sigtramp
	sysMask   = 293 // __sigprocmask14
	maskWords = 4
)
