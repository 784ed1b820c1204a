package atf

import "os"

const hasSignals = false

func endingSignal(*os.ProcessState) os.Signal { return nil }
