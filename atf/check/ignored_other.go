//go:build !linux && !netbsd && !freebsd

package check

func ignoreAsParentDoes() {}
