package cli

// checkOwner has nothing to refuse here, as new files take their folder's permissions.
func checkOwner(string) error { return nil }
