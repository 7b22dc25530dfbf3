package plan

import (
	"fmt"
	"strings"
)

const maxChoices = 60

// choose ends a message about an unknown name: with the nearest of the choices, if one is near, and all of them.
func choose(name string, choices []string) string {
	if len(choices) == 0 {
		return "there are none"
	}
	listed := make([]string, min(len(choices), maxChoices))
	for i := range listed {
		listed[i] = clip(choices[i], 80)
	}
	all := strings.Join(listed, ", ")
	if more := len(choices) - len(listed); more > 0 {
		all += fmt.Sprintf(" and %d more", more)
	}
	if near := Nearest(name, choices); near != "" && len(choices) > 1 {
		return fmt.Sprintf("did you mean %s? Use one of: %s", near, all)
	}
	return "use one of: " + all
}

// Nearest returns the choice that name is most likely a slip for, or "".
func Nearest(name string, choices []string) (best string) {
	if len(name) > maxID {
		return ""
	}
	least := len(name)/3 + 2
	for _, choice := range choices {
		if len(choice) < len(name)+least {
			if d := distance(strings.ToLower(name), strings.ToLower(choice)); d < least && d < len(name) {
				best, least = choice, d
			}
		}
	}
	return best
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// holderOf names the field in which a field that was sought one level too high is, or returns "".
func holderOf(s shape, name string) string {
	for _, holder := range keysOf(s.Properties) {
		if inner := s.Properties[holder]; inner != nil {
			if _, holds := inner.Properties[name]; holds {
				return holder
			}
		}
	}
	return ""
}

// conversion says how to get from one type to another.
func conversion(from shape, to string) string {
	switch is := onlyType(from); {
	case to == typeBool:
		return "; compare it with something, as in size(x) > 0"
	case is == typeObject && len(from.Properties) > 0:
		return "; name one of its fields: " + strings.Join(keysOf(from.Properties), ", ")
	case is == typeList && to == typeText:
		return "; use list[0], list.join(', ') or toJson(list), or for_each for one call per item"
	case to == typeText:
		return "; use string(x)"
	case is == typeText && to == typeNumber:
		return "; number(x) reads one from text, and addDays(date, n) moves a date"
	case is == typeText && to == typeList:
		return "; use [x], lines(x), x.split(',') or fromJson(x)"
	}
	return ""
}
