package stacks

import (
	"debug/elf"
	"encoding/binary"
	"math"
	"sort"

	"github.com/atfrun/atfrun/atf/model"
)

// goTableMagic begins the tables of Go 1.20 and later.
const goTableMagic = 0xfffffff1

// The runtime's moduledata, in words. Each table is a slice.
const (
	moduleNames     = 1
	moduleUnits     = 4
	moduleFiles     = 7
	moduleValues    = 10
	moduleFunctions = 13
	moduleIndex     = 16
	moduleText      = 22
	moduleBSS       = 28
	// moduleFuncData is the first place to look; later versions add fields before it.
	moduleFuncData = 40
	moduleWords    = 48
)

// The runtime's _func, in bytes.
const (
	funcName      = 4
	funcSPDelta   = 16
	funcFile      = 20
	funcLine      = 24
	funcNumPCData = 28
	funcUnit      = 32
	funcFlags     = 40
	funcPCData    = 44

	pcDataInlineIndex  = 2
	funcDataInlineTree = 3
)

// The runtime's inlinedCall, in bytes.
const (
	inlinedName     = 4
	inlinedParentPC = 8
	inlinedSize     = 16
)

// A goTable is what Go's runtime uses to print its own stacks, so even a stripped
// program has it. Package debug/gosym reads part of it, but neither the size of a
// frame nor the calls that were inlined, and sync.Mutex.Lock is one of those.
type goTable struct {
	image                                  Image
	module                                 []byte
	names, units, files, values, functions []byte
	count                                  int
	text, funcData, instructionSize        uint64
}

// findGoTable looks through the initialised data for the record that points to the tables.
func findGoTable(image Image) *goTable {
	for _, segment := range image.Executable.Progs {
		if segment.Type != elf.PT_LOAD || segment.Flags&elf.PF_W == 0 {
			continue
		}
		data := image.bytes(image.loaded(segment.Vaddr)&^(wordSize-1), segment.Filesz)
		for ; len(data) > 0; data = tail(data, wordSize) {
			// The table of names follows the header closely.
			header := wordAt(data, 0)
			if gap := wordAt(data, moduleNames) - header; gap < 64 || gap > 256 || wordAt(data, moduleNames+1) != wordAt(data, moduleNames+2) {
				continue
			}
			if head := image.bytes(header, wordSize); len(head) == wordSize && uint32At(head, 0) == goTableMagic {
				return newGoTable(image, data[:min(len(data), moduleWords*wordSize)], uint64(head[6]))
			}
		}
	}
	return nil
}

func newGoTable(image Image, module []byte, instructionSize uint64) *goTable {
	slice := func(field, itemSize uint64) []byte {
		return image.bytes(wordAt(module, field), wordAt(module, field+1)*itemSize)
	}
	t := &goTable{
		image: image, module: module, text: wordAt(module, moduleText), instructionSize: instructionSize,
		names: slice(moduleNames, 1), units: slice(moduleUnits, 4), files: slice(moduleFiles, 1),
		values: slice(moduleValues, 1), functions: slice(moduleFunctions, 1),
	}
	// The index begins the table of functions, and its last entry only marks the end.
	t.count = int(min(wordAt(module, moduleIndex+1), uint64(len(t.functions)/8))) - 1
	for field := uint64(moduleFuncData); field < moduleWords; field++ {
		if t.funcData = wordAt(module, field); t.inlineTreesMakeSense() {
			return t
		}
	}
	return nil
}

func (t *goTable) inlineTreesMakeSense() bool {
	const enough = 20
	checked := 0
	for i := 0; i < t.count && checked < enough; i++ {
		f := t.function(i)
		if call, hasTree := f.inlinedCall(0); hasTree {
			name := uint32At(call, inlinedName)
			if uint32At(call, 0) > math.MaxUint8 || stringAt(t.names, name) == "" || name > 0 && t.names[name-1] != 0 ||
				uint32At(call, inlinedParentPC) >= t.entry(i+1)-f.entry {
				return false
			}
			checked++
		}
	}
	return t.count > 0
}

func (t *goTable) entry(i int) uint64 { return t.text + uint32At(t.functions, uint64(i)*8) }

func (t *goTable) function(i int) goFunction {
	return goFunction{t, t.entry(i), tail(t.functions, uint32At(t.functions, uint64(i)*8+4))}
}

func (t *goTable) functionAt(pc uint64) (goFunction, bool) {
	if pc < t.entry(0) || pc >= t.entry(t.count) {
		return goFunction{}, false
	}
	return t.function(sort.Search(t.count, func(i int) bool { return t.entry(i+1) > pc })), true
}

type goFunction struct {
	table  *goTable
	entry  uint64
	record []byte
}

func (f goFunction) name() string { return stringAt(f.table.names, uint32At(f.record, funcName)) }

// valueAt returns what the table that a field points to says of an instruction, or -1.
// A table is a list of changes, each with the number of instructions that it lasts for.
func (f goFunction) valueAt(field, pc uint64) int64 {
	offset := uint32At(f.record, field)
	if offset == 0 {
		return -1
	}
	data, value := tail(f.table.values, offset), int64(-1)
	for end := f.entry; end <= pc; {
		change, n := binary.Varint(data)
		if n <= 0 || change == 0 && end > f.entry {
			return -1
		}
		length, m := binary.Uvarint(data[n:])
		if m <= 0 {
			return -1
		}
		data, value, end = data[n+m:], value+change, end+length*f.table.instructionSize
	}
	return value
}

func (f goFunction) inlinedCall(index uint64) (call []byte, hasTree bool) {
	offset := uint32At(f.record, funcPCData+4*(uint32At(f.record, funcNumPCData)+funcDataInlineTree))
	if numFuncData := uint32At(f.record, funcFlags) >> 24; numFuncData <= funcDataInlineTree || offset == math.MaxUint32 {
		return nil, false
	}
	return f.table.image.bytes(f.table.funcData+offset+index*inlinedSize, inlinedSize), true
}

// framesAt returns the calls that were inlined at an instruction, and then f itself.
func (f goFunction) framesAt(pc uint64) []model.Frame {
	var frames []model.Frame
	for uint32At(f.record, funcNumPCData) > pcDataInlineIndex && len(frames) < MaxFrames {
		index := f.valueAt(funcPCData+4*pcDataInlineIndex, pc)
		if index < 0 {
			break
		}
		call, _ := f.inlinedCall(uint64(index))
		frames = append(frames, f.frame(stringAt(f.table.names, uint32At(call, inlinedName)), pc))
		pc = f.entry + uint32At(call, inlinedParentPC)
	}
	return append(frames, f.frame(f.name(), pc))
}

func (f goFunction) frame(name string, pc uint64) model.Frame {
	frame := model.Frame{Function: name}
	if file, line := f.valueAt(funcFile, pc), f.valueAt(funcLine, pc); file >= 0 && line > 0 {
		frame.File = stringAt(f.table.files, uint32At(f.table.units, 4*(uint32At(f.record, funcUnit)+uint64(file))))
		frame.Line = int(line)
	}
	return frame
}
