// Package embedded is the shell of last resort, for a Windows machine that has
// no sh. It is empty on other systems, so that they do not link an interpreter.
package embedded
