package ical

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// prop is a content line. Its value, and each parameter with its semicolon, are as the file spells them.
type prop struct {
	name   string
	params []string
	value  string
}

func parseProp(line string) (p prop, err error) {
	if !utf8.ValidString(line) {
		return p, fmt.Errorf("%.40q is not UTF-8: save the file with that encoding", line)
	}
	from := strings.IndexAny(line, ";:")
	if name := strings.ToUpper(strings.TrimSpace(line[:max(from, 0)])); name != "" && !strings.ContainsFunc(name, notInName) {
		quoted := false
		for i := from; i < len(line); i++ {
			if line[i] == '"' {
				quoted = !quoted
			}
			if quoted || line[i] != ';' && line[i] != ':' {
				continue
			}
			if i > from {
				p.params, from = append(p.params, line[from:i]), i
			}
			if line[i] == ':' {
				// NUL is padding from fixed-width fields, which neither XML nor PostgreSQL can hold.
				p.name, p.value = name, strings.ReplaceAll(line[i+1:], "\x00", "")
				return p, nil
			}
		}
	}
	return p, fmt.Errorf("%.40q is not NAME:value; a line that continues another must begin with a space", line)
}

func notInName(r rune) bool {
	return (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
}

func isParam(param, name string) bool {
	key, _, _ := strings.Cut(param[1:], "=")
	return strings.EqualFold(key, name)
}

func (p prop) param(name string) string {
	for _, param := range p.params {
		if isParam(param, name) {
			_, value, _ := strings.Cut(param, "=")
			return strings.TrimSpace(strings.Trim(value, `"`))
		}
	}
	return ""
}

// with returns p with a parameter set, or removed if value is empty.
func (p prop) with(name, value string) prop {
	p.params = slices.DeleteFunc(slices.Clone(p.params), func(param string) bool { return isParam(param, name) })
	if strings.ContainsAny(value, ":;,") {
		value = `"` + value + `"`
	}
	if value != "" {
		p.params = append(p.params, ";"+name+"="+value)
	}
	return p
}

// is compares a keyword, such as a status.
func (p prop) is(word string) bool { return strings.EqualFold(strings.TrimSpace(p.value), word) }

var (
	escaper   = strings.NewReplacer(`\`, `\\`, ";", `\;`, ",", `\,`, "\r\n", `\n`, "\r", `\n`, "\n", `\n`, "\u2028", `\n`, "\u2029", `\n`, "\u0085", `\n`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\;`, ";", `\,`, ",", `\n`, "\n", `\N`, "\n", `\:`, ":", `\"`, `"`)
)

func (p prop) text() string { return unescaper.Replace(p.value) }

// textProp holds any text as one value. The format has no spelling for control characters, so they become spaces.
func textProp(name, text string) prop {
	return prop{name: name, value: strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return ' '
		}
		return r
	}, escaper.Replace(text))}
}
