package atf

import "os"

const hasSignals = false

func terminatingSignal(*os.ProcessState) os.Signal { return nil }
