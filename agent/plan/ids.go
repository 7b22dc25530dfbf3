package plan

import (
	"slices"
	"strconv"
	"strings"
)

const maxID = 64

// reserved are our own names and CEL's keywords.
var reserved = []string{
	nameItem, nameInputs, namePrevious, nameNow, nameToday,
	"as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in",
	"let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while",
}

func notInName(r rune) bool {
	return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
}

func isName(s string) bool {
	return s != "" && len(s) <= maxID && s[0] > '9' && !strings.ContainsFunc(s, notInName)
}

func isID(s string) bool { return isName(s) && !slices.Contains(reserved, s) }

// suggestID makes an id like the given text, and one that is not taken.
func suggestID(like string, taken func(string) bool) string {
	base := strings.Join(strings.FieldsFunc(like, notInName), "_")
	base = base[:min(len(base), maxID/2)]
	if !isID(base) {
		base = strings.TrimSuffix("step_"+base, "_")
	}
	id := base
	for n := 2; taken(id); n++ {
		id = base + "_" + strconv.Itoa(n)
	}
	return id
}

// label names the step at index i in a problem.
func label(id string, i int) string {
	if id == "" || len(id) > maxID {
		return "#" + strconv.Itoa(i+1)
	}
	return id
}
