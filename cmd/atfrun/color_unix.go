//go:build unix

package main

import "os"

func showsColor(*os.File) bool { return true }
