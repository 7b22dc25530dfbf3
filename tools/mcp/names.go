package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

// Every model provider takes a function name of up to 64 ASCII letters, digits, _ and - that starts with a letter.
const (
	maxName   = 64
	maxPrefix = 32
	separator = "__"
)

func foreign(r rune) bool {
	return r > unicode.MaxASCII || r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// prefix is a server's part of its tools' names. It neither holds the separator nor ends in half of it,
// so a name belongs to one server only.
func prefix(server string) string {
	p := strings.Join(strings.FieldsFunc(server, foreign), "_")
	if p == "" || !unicode.IsLetter(rune(p[0])) {
		p = "mcp_" + p
	}
	return strings.TrimRight(p[:min(len(p), maxPrefix)], "_")
}

// toolName is SERVER__TOOL. A tool's name that has to be altered gains a hash of the original,
// so that it is distinct and does not depend on which other tools there are.
func toolName(server, tool string) string {
	valid := strings.Map(func(r rune) rune {
		if foreign(r) {
			return '_'
		}
		return r
	}, tool)
	name := prefix(server) + separator + valid
	if valid == tool && len(name) <= maxName {
		return name
	}
	sum := sha256.Sum256([]byte(tool))
	return fmt.Sprintf("%s_%x", name[:min(len(name), maxName-7)], sum[:3])
}
