// Package terminal writes to a terminal and reads from it. Text that passes through it cannot drive the terminal.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// acts reports whether a terminal would obey a character: controls, and those that reorder or break a line.
func acts(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

func escape(text string, keep func(r rune, rest string) bool) string {
	var b strings.Builder
	for i, r := range text { // a byte that is not UTF-8 becomes U+FFFD
		if acts(r) && !keep(r, text[i:]) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Text writes out control characters as \u001b and the like, and keeps tabs and line ends.
func Text(text string) string {
	return escape(text, func(r rune, rest string) bool { return r == '\n' || r == '\t' || strings.HasPrefix(rest, "\r\n") })
}

var spaces = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// Line is Text that stays on one line.
func Line(text string) string { return Text(spaces.Replace(text)) }

// Brief squeezes text into one line of at most width cells.
func Brief(text string, width int) string {
	return runewidth.Truncate(Line(strings.Join(strings.Fields(text), " ")), width, "…")
}

// JSON writes a value on one line. It decodes to exactly the value, and holds nothing that a terminal would obey.
func JSON(w io.Writer, value any) error {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, Text(b.String()))
	return err
}

// Table writes rows in columns.
func Table(w io.Writer, rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(Line(cell)))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += runewidth.FillRight(Line(cell), widths[i]+2)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
