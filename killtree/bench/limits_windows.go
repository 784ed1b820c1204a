package bench

// Windows sets no limit on processes that the largest tree comes near.
func readLimits() resourceLimits { return nil }
