package kernel

// waitNoReap is WNOWAIT.
const waitNoReap = 8
