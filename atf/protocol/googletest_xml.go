package protocol

import (
	"strconv"
	"strings"
	"time"
)

// A googleTestEntry is one <testcase> of GoogleTest's XML file. In a listing it has
// only a name.
type googleTestEntry struct {
	// name is "Suite.Test".
	name string
	// outsideTests marks an entry that holds what a set-up or tear-down reported.
	outsideTests bool
	// selected says that GoogleTest meant to run the test, and started that it did.
	selected, started bool
	skipped           bool
	skipReason        string
	failures          cappedList
}

// readGoogleTestXML reports false unless the file is there and was written to its end.
//
// It does not use encoding/xml, because GoogleTest copies a message's bytes into
// the file even if they are not UTF-8, and that package then refuses all of it.
func readGoogleTestXML(content []byte) (tests []googleTestEntry, whole bool) {
	var suite, runBegan string
	for tag, rest := nextXMLTag(string(content)); tag != ""; tag, rest = nextXMLTag(rest) {
		element, _, _ := strings.Cut(string(tag), " ")
		switch element {
		case "/testsuites":
			return tests, true
		case "testsuites":
			runBegan = tag.attribute("timestamp")
		case "testsuite":
			suite = tag.attribute("name")
		case "testcase":
			name, began := tag.attribute("name"), tag.attribute("timestamp")
			tests = append(tests, googleTestEntry{
				name: suite + "." + name, outsideTests: name == "", selected: tag.attribute("status") == "run",
				// A test that a global environment skips looks like a pass, but for its
				// time of 0. If the whole run has that time, the clock is a fake.
				started: !isEpoch(began) || began == runBegan,
				skipped: tag.attribute("result") == "skipped" || tag.attribute("status") == "skipped",
			})
		case "failure", "skipped":
			if len(tests) > 0 {
				tests[len(tests)-1].addMessage(element == "skipped", tag.attribute("message"))
			}
		}
	}
	return nil, false
}

// addMessage takes "FILE:LINE", a newline, and the text.
func (t *googleTestEntry) addMessage(isSkip bool, message string) {
	place, text, _ := strings.Cut(message, "\n")
	if !isSkip {
		t.failures.add(oneLine(place + ":\n" + text))
	} else if t.skipReason == "" {
		t.skipReason = oneLine(text)
	}
}

// isEpoch reports whether a timestamp is the time 0 in some time zone.
func isEpoch(timestamp string) bool {
	t, err := time.Parse("2006-01-02T15:04:05", timestamp)
	offset := t.Sub(time.Unix(0, 0))
	return err == nil && offset.Abs() < 24*time.Hour && offset%(15*time.Minute) == 0
}

// An xmlTag is the text between "<" and ">". GoogleTest escapes both, and quotes,
// in the values of attributes.
type xmlTag string

// nextXMLTag returns "" at the end.
func nextXMLTag(text string) (tag xmlTag, rest string) {
	for {
		_, text, _ = strings.Cut(text, "<")
		if !strings.HasPrefix(text, "![CDATA[") {
			break
		}
		_, text, _ = strings.Cut(text, "]]>")
	}
	inside, rest, closed := strings.Cut(text, ">")
	if !closed {
		return "", ""
	}
	return xmlTag(inside), rest
}

// attribute returns "" if there is none of that name.
func (t xmlTag) attribute(name string) string {
	for rest := string(t); rest != ""; {
		var before, value string
		before, rest, _ = strings.Cut(rest, `="`)
		value, rest, _ = strings.Cut(rest, `"`)
		if before[strings.LastIndexByte(before, ' ')+1:] == name {
			return unescapeXML(value)
		}
	}
	return ""
}

func unescapeXML(text string) string {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(text, "&")
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		var entity string
		entity, text, _ = strings.Cut(rest, ";")
		plain.WriteString(xmlEntity(entity))
	}
}

func xmlEntity(name string) string {
	switch name {
	case "lt":
		return "<"
	case "gt":
		return ">"
	case "amp":
		return "&"
	case "apos":
		return "'"
	case "quot":
		return `"`
	}
	if digits, ok := strings.CutPrefix(name, "#x"); ok {
		if code, err := strconv.ParseUint(digits, 16, 21); err == nil {
			return string(rune(code))
		}
	}
	return "&" + name + ";"
}
