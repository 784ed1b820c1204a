package report

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// tail returns the last lines of a stream under a heading, or nothing if it is empty.
func (l textLimits) tail(name string, output model.Output) []line {
	if output.Size() == 0 {
		return nil
	}
	end := joinOutput(output)
	end = bytes.TrimSuffix(bytes.TrimSuffix(end, []byte("\n")), []byte("\r"))
	var lines []line
	for more := true; more; {
		if len(lines) == l.lines {
			name += fmt.Sprintf(" (last %d lines of %s)", l.lines, text.Bytes(uint64(output.Size())))
			break
		}
		start := bytes.LastIndexByte(end, '\n') + 1
		content, cut := end[start:], ""
		if len(content) > l.lineSize {
			content, cut = bytes.TrimLeftFunc(content[len(content)-l.lineSize:], isBrokenRune), "..."
		}
		lines = append(lines, line{{faint, "| " + cut}, {plain, text.Block(string(content))}})
		end, more = bytes.TrimSuffix(end[:max(start-1, 0)], []byte("\r")), start > 0
	}
	lines = append(lines, line{{strong, name + ":"}})
	slices.Reverse(lines)
	return lines
}

func isBrokenRune(r rune) bool { return r == '\ufffd' }

// joinOutput returns what was kept of a stream, with the cut marked.
func joinOutput(output model.Output) []byte {
	if output.Omitted == 0 && len(output.Tail) == 0 {
		return output.Head
	}
	var mark []byte
	if output.Omitted > 0 {
		if len(output.Head) > 0 && !bytes.HasSuffix(output.Head, []byte("\n")) {
			mark = append(mark, '\n')
		}
		mark = fmt.Appendf(mark, "[atfrun: %d bytes omitted]\n", output.Omitted)
	}
	return slices.Concat(output.Head, mark, output.Tail)
}

// shorten keeps at most limit bytes of a stream, from its two ends.
func shorten(output model.Output, limit int) model.Output {
	if len(output.Head)+len(output.Tail) <= limit {
		return output
	}
	head, tail := output.Head, output.Tail
	if output.Omitted == 0 {
		head = joinOutput(output)
		tail = head
	}
	head = head[:min(len(head), max(limit/2, limit-len(tail)))]
	tail = tail[len(tail)-(limit-len(head)):]
	return model.Output{Head: head, Omitted: output.Size() - int64(limit), Tail: tail}
}
