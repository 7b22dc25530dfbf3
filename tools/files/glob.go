package files

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// glob is a pattern for paths below a folder. Like people, it ignores case and how an accent is written.
type glob string

func parseGlob(pattern string) (glob, error) {
	if !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("the glob %q is not valid; write it like *.txt or **/*.{jpg,png}", pattern)
	}
	return glob(fold(strings.TrimPrefix(pattern, "./"))), nil
}

func fold(s string) string { return strings.ToLower(norm.NFC.String(s)) }

func (g glob) matches(dir, name string) bool {
	return doublestar.MatchUnvalidated(string(g), fold(below(dir, name)))
}

// below gives a path relative to a folder above it.
func below(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(name, dir+"/")
}
