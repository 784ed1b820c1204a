// Package peb reads what a Windows process keeps in its own memory, behind its process
// environment block. Each function needs a handle with the rights to query the process
// and to read its memory.
package peb
