package luafile

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// ConfigKeys returns the first parts of the keys that a configuration file can set.
func ConfigKeys() []string {
	return []string{"architecture", "platform", "parallelism", "unprivileged_user", "execenvs", "strategy", "test_suites"}
}

const maxIgnored = 20

// A configFile presents the configuration as Lua's globals. A name that has no
// value reads as a table, so that "a.b.c = 1" needs nothing declared.
type configFile struct {
	*evaluation
	hasSyntax bool
	values    map[string]lua.LValue
}

func (e *evaluation) runConfig(path, text string, defaults map[string][]byte) error {
	c := &configFile{evaluation: e, values: map[string]lua.LValue{}}
	for key, value := range defaults {
		c.values[key] = lua.LString(value)
	}
	c.values["parallelism"] = lua.LNumber(1)
	err := e.execute(path, text, func(state *lua.LState) { state.Register("syntax", c.syntax) })
	if err == nil && !c.hasSyntax {
		return fmt.Errorf("%s:1: No syntax defined (no call to syntax() found); start the file with syntax(2)", path)
	}
	return err
}

// syntax makes the globals the configuration. Those assigned earlier stay
// ordinary variables, as in kyua.
func (c *configFile) syntax(state *lua.LState) int {
	if c.hasSyntax {
		fail(state, "syntax() can only be called once")
	}
	c.hasSyntax = true
	checkSyntax(state, "config")
	c.bind(state, state.G.Global, "")
	return 0
}

// bind makes reads and writes of table[NAME] go to the key prefix+NAME.
func (c *configFile) bind(state *lua.LState, table *lua.LTable, prefix string) *lua.LTable {
	key := func(state *lua.LState) string {
		name, ok := asText(state.Get(2))
		if !ok {
			fail(state, "Invalid field in configuration object reference; must be a string")
		}
		return prefix + name
	}
	table.Metatable = state.SetFuncs(state.NewTable(), map[string]lua.LGFunction{
		"__index": func(state *lua.LState) int {
			if value, ok := c.values[key(state)]; ok {
				c.unignore(key(state))
				return push(state, value)
			}
			return push(state, c.bind(state, state.NewTable(), key(state)+"."))
		},
		"__newindex": func(state *lua.LState) int {
			c.assign(state, key(state), state.Get(3))
			return 0
		},
		"__call": func(state *lua.LState) int {
			fail(state, "attempt to call '%s'; a configuration file has no function but syntax", strings.TrimSuffix(prefix, "."))
			return 0
		},
	})
	return table
}

func (c *configFile) unignore(key string) {
	c.result.Ignored = slices.DeleteFunc(c.result.Ignored, func(s Setting) bool { return string(s.Key) == key })
}

func (c *configFile) assign(state *lua.LState, key string, value lua.LValue) {
	text, ok := asText(value)
	top, _, _ := strings.Cut(key, ".")
	switch isKey := slices.Contains(ConfigKeys(), top); {
	case isKey && !ok:
		fail(state, "Invalid value for property '%s': Not a string; assign a string or a number, not a %v", key, value.Type())
	case !isKey && c.values[key] == nil && len(c.result.Ignored) < maxIgnored:
		c.result.Ignored = append(c.result.Ignored, Setting{Position: []byte(position(state)), Key: []byte(key[:min(len(key), 100)])})
	}
	if number, isNumber := asNumber(value); isNumber && key == "parallelism" {
		text = wholeNumber(number)
	}
	c.values[key] = value
	if ok {
		setting := Setting{[]byte(position(state)), []byte(key), []byte(text)}
		c.addResult("assignments", len(setting.Position)+len(key)+len(text))
		c.result.Settings = append(c.result.Settings, setting)
	}
}
