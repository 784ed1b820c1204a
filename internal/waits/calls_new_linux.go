//go:build arm64 || loong64 || riscv64

package waits

func (r *threadReader) decodeOld(registers) call { return call{} }
