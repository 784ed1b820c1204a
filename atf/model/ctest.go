package model

// A CTest holds the properties by which a test of a CMake build is judged. Its
// program is [Plain], and has one case.
type CTest struct {
	// Disabled skips the test.
	Disabled bool
	// Problem says why the test cannot be run at all, or is empty.
	Problem string
	// Delegated says that the program is ctest itself, which runs the test and judges it.
	Delegated bool
	// RequiredFiles are absolute paths. The test is broken if one is missing at its start.
	RequiredFiles []string

	// Skip, Pass and Fail are regular expressions in CMake's dialect. They are matched
	// against all of stdout and stderr, as one stream.
	Skip, Pass, Fail []string
	// SkipCode is the exit status that means a skip, or nil.
	SkipCode *int
	// WillFail swaps passing and failing. A skip, a timeout and a signal stay what they are.
	WillFail bool
}
