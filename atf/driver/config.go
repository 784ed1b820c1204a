package driver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// configure loads the configuration and applies the assignments that are to its
// keys. It returns the others, which are variables for every program.
func configure(ctx context.Context, file string, assignments []string) (*suite.Config, map[string]string, error) {
	config, err := suite.LoadConfig(ctx, file)
	if err != nil {
		return nil, nil, err
	}
	overrides := make(map[string]string)
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		switch {
		case !found || name == "":
			return nil, nil, setting.Errorf("-v '%s': want NAME=VALUE", cmp.Or(name, "="))
		case !isConfigKey(name):
			overrides[name] = value
		default:
			if err := config.Set(name, value); err != nil {
				return nil, nil, setting.Errorf("-v %s: %w", name, err)
			}
		}
	}
	return config, overrides, nil
}

func isConfigKey(name string) bool {
	switch top, _, _ := strings.Cut(name, "."); top {
	case "test_suites", "strategy":
		return true
	}
	return slices.Contains([]string{"architecture", "platform", "parallelism", "unprivileged_user", "execenvs"}, name)
}
