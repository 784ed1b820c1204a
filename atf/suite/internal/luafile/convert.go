package luafile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// parseNumber reads a string as Lua 5.2's tonumber does.
func parseNumber(text string) (float64, bool) {
	text = strings.ToLower(strings.Trim(text, blanks))
	if strings.ContainsAny(text, "n_") { // Go accepts "inf", "nan" and "1_000"; Lua does not.
		return 0, false
	}
	if strings.Contains(text, "x") && !strings.Contains(text, "p") {
		text += "p0"
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil || math.IsInf(value, 0)
}

// asNumber converts a number, or a string that spells one.
func asNumber(value lua.LValue) (float64, bool) {
	switch v := value.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// asText converts a string, or a number as Lua 5.2 prints it.
func asText(value lua.LValue) (string, bool) {
	switch v := value.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return strings.ToLower(strings.TrimPrefix(fmt.Sprint(float64(v)), "+")), true
		}
		return strconv.FormatFloat(float64(v), 'g', 14, 64), true
	}
	return "", false
}

// wholeNumber drops the fraction, as kyua does wherever it wants an integer.
func wholeNumber(value float64) string {
	return strconv.FormatFloat(math.Trunc(value)+0, 'f', 0, 64)
}

// integerArgument returns argument n, which may be a string of digits, or fallback if it is absent.
func integerArgument(state *lua.LState, n, fallback int) int {
	if state.Get(n) == lua.LNil {
		return fallback
	}
	const bound = 1 << 30 // Sums of two still fit 32 bits.
	return int(min(max(numberArgument(state, n), -bound), bound-1))
}

func numberArgument(state *lua.LState, n int) float64 {
	value, ok := asNumber(state.Get(n))
	if !ok {
		state.TypeError(n, lua.LTNumber)
	}
	return value
}

func textArgument(state *lua.LState, n int) string {
	value, ok := asText(state.Get(n))
	if !ok {
		state.TypeError(n, lua.LTString)
	}
	return value
}

func optionalTextArgument(state *lua.LState, n int) string {
	if state.Get(n) == lua.LNil {
		return ""
	}
	return textArgument(state, n)
}

// toString is Lua's tostring.
func toString(state *lua.LState, value lua.LValue) string {
	if text, ok := asText(value); ok {
		return text
	}
	return state.ToStringMeta(value).String()
}

func push(state *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		state.Push(value)
	}
	return len(values)
}
