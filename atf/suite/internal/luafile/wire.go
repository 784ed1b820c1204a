package luafile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/atfrun/atfrun/atf/model"
)

// Parent and child exchange counts and counted strings. JSON would spoil file
// names that are not UTF-8, and gob does work at start-up.

// An encoder's errors are kept by its writer until Flush.
type encoder struct{ *bufio.Writer }

func (e encoder) count(n int) { _, _ = e.Write(binary.AppendUvarint(e.AvailableBuffer(), uint64(n))) }

func (e encoder) flag(set bool) {
	if set {
		e.count(1)
	} else {
		e.count(0)
	}
}

func (e encoder) texts(texts ...string) {
	for _, text := range texts {
		e.count(len(text))
		_, _ = e.WriteString(text)
	}
}

func (e encoder) settings(settings []Setting) {
	e.count(len(settings))
	for _, s := range settings {
		e.texts(s.Position, s.Key, s.Value)
	}
}

func (e encoder) request(req request) {
	e.flag(req.config)
	e.texts(req.path, req.text)
	e.settings(req.defaults)
}

func (e encoder) reply(result Result, err error) {
	e.count(len(result.Programs))
	for _, p := range result.Programs {
		e.texts(p.Position, p.Interface, p.ID, p.Suite)
		e.count(len(p.Properties))
		for _, property := range p.Properties {
			e.texts(property.Name, property.Value)
		}
	}
	e.settings(result.Settings)
	e.texts(result.Printed)
	e.flag(err != nil)
	if err != nil {
		e.texts(err.Error())
	}
}

// A decoder yields zero values after its first error.
type decoder struct {
	in  *bufio.Reader
	err error
}

func (d *decoder) count() int {
	if d.err != nil {
		return 0
	}
	n, err := binary.ReadUvarint(d.in)
	if err == nil && n > maxYield {
		err = errors.New("garbled message")
	}
	if d.err = err; err != nil {
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	data := make([]byte, d.count())
	if d.err == nil {
		_, d.err = io.ReadFull(d.in, data)
	}
	return string(data)
}

func decodeList[T any](d *decoder, item func() T) []T {
	var items []T
	for n := d.count(); n > 0 && d.err == nil; n-- {
		items = append(items, item())
	}
	return items
}

func (d *decoder) setting() Setting { return Setting{d.text(), d.text(), d.text()} }

func (d *decoder) property() model.Property { return model.Property{Name: d.text(), Value: d.text()} }

func (d *decoder) program() Program {
	return Program{d.text(), d.text(), d.text(), d.text(), decodeList(d, d.property)}
}

func (d *decoder) request() request {
	return request{d.count() != 0, d.text(), d.text(), decodeList(d, d.setting)}
}

// reply returns the evaluation's own error; a failure to read it is in d.err.
func (d *decoder) reply() (Result, error) {
	result := Result{decodeList(d, d.program), decodeList(d, d.setting), d.text()}
	if d.count() != 0 {
		return result, errors.New(d.text())
	}
	return result, nil
}
