package kernel

// waitNoReap is WNOWAIT.
const waitNoReap = 0x10000
