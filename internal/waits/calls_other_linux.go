//go:build !(amd64 || arm64 || loong64 || riscv64)

package waits

// decode knows no call of this processor, so every wait is guessed.
func (r *threadReader) decode(registers) call { return call{} }
