// These tests use killtree as another project would. go.work supplies it.
module example.com/library

go 1.26.0
