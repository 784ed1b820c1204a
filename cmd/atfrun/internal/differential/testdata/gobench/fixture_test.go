package gobench

import "testing"

func BenchmarkTestFails(b *testing.B) { b.Fatal("it must not run") }
