package report

// choose is the conditional operator that Go lacks. Both values are always computed.
func choose[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
