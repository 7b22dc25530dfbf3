package permissions

// Within reports whether the whole of a target matches a step's glob. Unlike in a rule, a folder does not cover its files.
func Within(pattern, target string) bool {
	reached := make([]bool, len(target)+1)
	reached[0] = true
	for pattern != "" {
		pattern = pattern[advance(pattern, target, reached):]
	}
	return reached[len(target)]
}
