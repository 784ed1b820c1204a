package scope

// Unfreeze is for the owner of a supervisor, and undoes what a freezer of the
// system's has done to that supervisor or to its scope, which has this tag. It
// returns a warning for each thing that it undid. An error means that the
// supervisor is still frozen.
func Unfreeze(supervisor int, tag string) (warnings []string, err error) {
	// Any process may be frozen in a cgroup, whatever the strategy is.
	if unfreeze := Cgroup.implementation().unfreeze; unfreeze != nil {
		return unfreeze(supervisor, tag)
	}
	return nil, nil
}
