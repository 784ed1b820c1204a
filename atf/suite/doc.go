// Package suite decides what a run consists of. It loads Kyuafiles, Atffiles
// and configuration, narrows the cases by filters, and shards and shuffles them.
//
// Loading runs no test program and writes no file, and a file that loops or
// grows without end is refused. A program that does not exist is loaded like
// any other, and shows as broken when it is run.
//
// Call [Init] at the top of main so that no file can exceed the limit on memory.
package suite
