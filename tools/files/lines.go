package files

import (
	"bytes"
	"strings"
)

// A line ends in LF, CRLF or a lone CR. Reading and searching must agree, as a search's line is where a page starts.

// toLineEnd is a bufio.SplitFunc that keeps line ends, and gives a long line in pieces.
func toLineEnd(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexAny(data, "\r\n") + 1
	switch {
	case n == 0:
		n = len(data)
	case bytes.HasPrefix(data[n-1:], []byte("\r\n")):
		n++
	case data[n-1] == '\r' && n == len(data) && !atEOF:
		n-- // an LF may follow
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// loneCRsToLF changes text in place, so that lines can be found and counted by one byte.
// Before the end of a file, a last CR stays: an LF may follow.
func loneCRsToLF(text []byte, atEOF bool) {
	for i := bytes.IndexByte(text, '\r'); i >= 0; i = bytes.IndexByte(text, '\r') {
		if rest := text[i+1:]; len(rest) > 0 && rest[0] != '\n' || len(rest) == 0 && atEOF {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

// lineEndOf gives the line end to write in a text, and a pattern for those that it has.
func lineEndOf(text string) (end, pattern string) {
	switch feeds := strings.Count(text, "\n"); {
	case feeds == 0 && strings.Contains(text, "\r"):
		return "\r", `\r`
	case 2*strings.Count(text, "\r\n") > feeds:
		return "\r\n", `\r?\n`
	}
	return "\n", `\r?\n`
}
