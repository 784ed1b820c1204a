package main

import "github.com/rogpeppe/go-internal/testscript"

func startPty(ts *testscript.TestScript) terminal {
	ts.Fatalf("on Windows the scripts have no terminal")
	return nil
}
