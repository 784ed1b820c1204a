package supervisor

// sysSignalMask is __sigprocmask14, which x/sys does not name.
const sysSignalMask = 293
