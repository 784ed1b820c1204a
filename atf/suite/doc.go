// Package suite decides what a run consists of. It loads Kyuafiles, Atffiles, CMake
// builds and configuration, narrows the cases by filters, and shards and shuffles them.
//
// Loading a file runs no test program and writes nothing, and one that loops or
// grows without end is refused. A program that does not exist is loaded like
// any other, and shows as broken when it is run.
//
// Call [Init] at the top of main so that no file can exceed the limit on memory.
package suite
