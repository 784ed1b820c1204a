package protocol

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// maxTrackedNumber bounds the memory that finds repeated numbers, at 16 MiB.
const maxTrackedNumber = 1 << 27

// tapNumbers checks that each number of the plan is used once, in any order.
type tapNumbers struct {
	previous, highest uint64
	// seen has a bit for each number.
	seen []uint64
	// repeated is the first number that was used twice, or 0.
	repeated uint64
	sawZero  bool
}

// add takes an assertion. One without a number follows the one before it.
func (n *tapNumbers) add(line []byte) {
	_, text, _ := bytes.Cut(line, []byte("ok"))
	digits, rest := cutDigits(bytes.TrimLeft(text, " \t"))
	number := n.previous + 1
	if digits != "" && (len(rest) == 0 || strings.ContainsRune(" \t#-", rune(rest[0]))) {
		number, _ = strconv.ParseUint(digits, 10, 63) // one that is too large becomes the largest
	}
	n.previous, n.highest, n.sawZero = number, max(n.highest, number), n.sawZero || number == 0
	if number >= maxTrackedNumber {
		return
	}
	word, bit := int(number/64), uint64(1)<<(number%64)
	if word >= len(n.seen) {
		n.seen = append(n.seen, make([]uint64, word+1-len(n.seen))...)
	}
	if n.seen[word]&bit != 0 && n.repeated == 0 {
		n.repeated = number
	}
	n.seen[word] |= bit
}

// violation says what is wrong with the numbers under a plan that starts at 1, or returns "".
func (n *tapNumbers) violation(plan *tapPlan) string {
	switch {
	case n.sawZero:
		return fmt.Sprintf("Test number 0 is outside the plan %s", plan)
	case n.highest > plan.last:
		return fmt.Sprintf("Test number %d is outside the plan %s", n.highest, plan)
	case n.repeated != 0:
		return fmt.Sprintf("Test number %d is used twice", n.repeated)
	}
	return ""
}
