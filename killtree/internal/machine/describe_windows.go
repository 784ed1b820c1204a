package machine

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func describe(info *Info) {
	version := windows.RtlGetVersion()
	info.System = "Windows"
	info.Kernel = fmt.Sprintf("%d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber)
	info.CPU = registryString(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString")
	info.Distribution = registryString(`SOFTWARE\Microsoft\Windows NT\CurrentVersion`, "ProductName")
	if windows.GetCurrentProcessToken().IsElevated() {
		info.Privileges = "administrator"
	}
	describeWine(info)
}

// describeWine replaces the Windows version that Wine reports with Wine's own.
func describeWine(info *Info) {
	ntdll := windows.NewLazySystemDLL("ntdll.dll")
	getVersion, getHost := ntdll.NewProc("wine_get_version"), ntdll.NewProc("wine_get_host_version")
	if getVersion.Find() != nil {
		return
	}
	address, _, _ := getVersion.Call()
	version := *(**byte)(unsafe.Pointer(&address)) // A static C string, which Go's collector never moves.
	info.System, info.Kernel, info.Distribution = "Wine", windows.BytePtrToString(version), "Wine"
	if getHost.Find() == nil {
		var system, release *byte
		_, _, _ = getHost.Call(uintptr(unsafe.Pointer(&system)), uintptr(unsafe.Pointer(&release)))
		info.Distribution += " on " + windows.BytePtrToString(system) + " " + windows.BytePtrToString(release)
	}
}

func registryString(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	value, _, _ := key.GetStringValue(name)
	return value
}
