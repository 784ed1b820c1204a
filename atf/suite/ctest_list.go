package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/atfrun/atfrun/atf/model"
)

// A cTest is a test as "ctest --show-only=json-v1" describes it.
type cTest struct {
	name string
	// command is empty if ctest did not find the program.
	command []string
	dir     string
	// timeout is in seconds, or nil.
	timeout *float64
	serial  bool

	environment, modifications []string
	depends, attached, labels  []string

	rules   model.CTest
	sharing model.Sharing
	// ignored names the properties that may bear on the verdict, and are not honoured.
	ignored []string
}

type cTestProperty struct {
	Name  string
	Value json.RawMessage
}

// parseCTestList reads the list out of ctest's stdout, where the project's own commands
// and ctest's complaints about regular expressions also go.
func parseCTestList(output []byte) ([]cTest, error) {
	starts := regexp.MustCompile(`\{\s*"backtraceGraph"`).FindAllIndex(output, -1)
	if len(starts) != 1 {
		return nil, errors.New("want one JSON document, as ctest 3.14 and later print")
	}
	var list struct {
		Kind    string
		Version struct{ Major int }
		Tests   []struct {
			Name       string
			Command    []string
			Properties []cTestProperty
		}
	}
	if err := json.NewDecoder(bytes.NewReader(output[starts[0][0]:])).Decode(&list); err != nil {
		return nil, err
	}
	if list.Kind != "ctestInfo" || list.Version.Major != 1 {
		return nil, fmt.Errorf("it is %q, version %d; want \"ctestInfo\", version 1", list.Kind, list.Version.Major)
	}
	tests := make([]cTest, len(list.Tests))
	for i, listed := range list.Tests {
		tests[i] = cTest{name: listed.Name, command: listed.Command}
		for _, property := range listed.Properties {
			if err := tests[i].set(property); err != nil {
				return nil, fmt.Errorf("%s of test '%s': %w", property.Name, listed.Name, err)
			}
		}
	}
	return tests, nil
}

func (t *cTest) set(p cTestProperty) error {
	switch p.Name {
	case "ATTACHED_FILES", "ATTACHED_FILES_ON_FAIL":
		return appendList(&t.attached, p)
	case "DEPENDS":
		return appendList(&t.depends, p)
	case "DISABLED":
		return json.Unmarshal(p.Value, &t.rules.Disabled)
	case "ENVIRONMENT":
		return appendList(&t.environment, p)
	case "ENVIRONMENT_MODIFICATION":
		return appendList(&t.modifications, p)
	case "FAIL_REGULAR_EXPRESSION":
		return appendList(&t.rules.Fail, p)
	case "FIXTURES_CLEANUP":
		return appendList(&t.sharing.CleansUp, p)
	case "FIXTURES_REQUIRED":
		return appendList(&t.sharing.Needs, p)
	case "FIXTURES_SETUP":
		return appendList(&t.sharing.SetsUp, p)
	case "LABELS":
		return appendList(&t.labels, p)
	case "PASS_REGULAR_EXPRESSION":
		return appendList(&t.rules.Pass, p)
	case "REQUIRED_FILES":
		return appendList(&t.rules.RequiredFiles, p)
	case "RESOURCE_LOCK":
		return appendList(&t.sharing.Locks, p)
	case "RUN_SERIAL":
		return json.Unmarshal(p.Value, &t.serial)
	case "SKIP_REGULAR_EXPRESSION":
		return appendList(&t.rules.Skip, p)
	case "SKIP_RETURN_CODE":
		return json.Unmarshal(p.Value, &t.rules.SkipCode)
	case "TIMEOUT":
		return json.Unmarshal(p.Value, &t.timeout)
	case "WILL_FAIL":
		return json.Unmarshal(p.Value, &t.rules.WillFail)
	case "WORKING_DIRECTORY":
		return json.Unmarshal(p.Value, &t.dir)
	case "COST", "DEF_SOURCE_LINE", "MEASUREMENT", "PROCESSORS", "PROCESSOR_AFFINITY": // they bear on no verdict
	default:
		t.ignored = append(t.ignored, p.Name)
	}
	return nil
}

func appendList(list *[]string, p cTestProperty) error {
	var items []string
	err := json.Unmarshal(p.Value, &items)
	*list = append(*list, items...)
	return err
}
