// Package timeout is what atfrun does under the name timeout. It takes the options of
// GNU timeout, sends the same signals and ends with the same status, but leaves
// nothing of the command's tree behind.
package timeout
