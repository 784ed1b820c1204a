//go:build !linux

package check

func ignoreAsParentDoes() {}
