package testenv

import "golang.org/x/sys/windows"

// Wine reports whether the test runs under Wine, and not on Windows itself.
func Wine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}
