package files

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	chunkSize = 256 << 10
	// A longer line is searched in pieces of this size.
	maxLine = 64 << 20
	// maxShown bounds the text of a match, in bytes.
	maxShown = 400
)

// matcher finds lines. Go's regexp is slow over much text, so it only sees lines that hold one of the pattern's clues.
type matcher struct {
	re *regexp.Regexp
	// clues are in lower-case ASCII. Every match holds one. Nil means that none is known.
	clues [][]byte
}

var buffers = sync.Pool{New: func() any { return new([2][chunkSize]byte) }}

func newMatcher(pattern string) (*matcher, error) {
	expr := pattern
	// An escape such as \S is no capital letter.
	if !strings.ContainsFunc(regexp.MustCompile(`\\[pP]\{\w*\}|\\[pP]?.`).ReplaceAllString(pattern, ""), unicode.IsUpper) {
		expr = "(?i)" + pattern
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("the pattern %q is no regular expression (%w); to find it as it is, use %s", pattern, err, regexp.QuoteMeta(pattern))
	}
	re, err := regexp.Compile(expr)
	return &matcher{re, clues(tree)}, err
}

func clues(re *syntax.Regexp) (best [][]byte) {
	shortest := func(set [][]byte) int {
		if set == nil {
			return 0
		}
		return len(slices.MinFunc(set, func(a, b []byte) int { return len(a) - len(b) }))
	}
	consider := func(set [][]byte) {
		if shortest(set) > shortest(best) {
			best = set
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, run := range strings.FieldsFunc(string(re.Rune), func(r rune) bool { return r >= utf8.RuneSelf }) {
			consider([][]byte{[]byte(strings.ToLower(run))})
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			consider(clues(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			set := clues(sub)
			if set == nil {
				return nil
			}
			best = append(best, set...)
		}
	}
	return best
}

// scan reports the matching lines of a text until found returns false. It skips what is not text.
func (m *matcher) scan(r io.Reader, found func(line int, text string) bool) {
	pair := buffers.Get().(*[2][chunkSize]byte)
	defer buffers.Put(pair)
	buf, scratch := pair[0][:], pair[1][:]
	n, err := io.ReadFull(r, buf)
	if n > 0 && buf[0] >= 0xef { // perhaps a byte order mark
		r = decode(io.MultiReader(bytes.NewReader(slices.Clone(buf[:n])), r))
		n, err = io.ReadFull(r, buf)
	}
	if bytes.IndexByte(buf[:min(n, 8000)], 0) >= 0 {
		return
	}
	for line := 1; ; {
		end := n
		if i := bytes.LastIndexByte(buf[:n], '\n'); err == nil && (i >= 0 || n < maxLine) {
			end = i + 1
		}
		if !m.lines(buf[:end], scratch, line, found) || err != nil {
			return
		}
		line += bytes.Count(buf[:end], []byte{'\n'})
		if n = copy(buf, buf[end:n]); n == len(buf) {
			buf, scratch = append(buf, make([]byte, n)...), make([]byte, 2*n)
		}
		var more int
		more, err = io.ReadFull(r, buf[n:])
		n += more
	}
}

func (m *matcher) lines(text, scratch []byte, line int, found func(int, string) bool) bool {
	next := m.finder(text, scratch)
	for at := 0; at < len(text); line++ {
		hit := next(at)
		if hit >= len(text) {
			break
		}
		start := at + bytes.LastIndexByte(text[at:hit], '\n') + 1
		line += bytes.Count(text[at:start], []byte{'\n'})
		content, _, _ := bytes.Cut(text[start:], []byte{'\n'})
		at = start + len(content) + 1
		if content = bytes.TrimSuffix(content, []byte{'\r'}); m.re.Match(content) && !found(line, m.excerpt(content)) {
			return false
		}
	}
	return true
}

// finder returns a function that gives the place of the next clue, or the text's length.
func (m *matcher) finder(text, scratch []byte) func(from int) int {
	// The Kelvin sign and the long s match k and s in any case, and are no clue.
	if m.clues == nil || !lowerASCII(scratch, text) && (bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f"))) {
		return func(from int) int { return from }
	}
	lower, places := scratch[:len(text)], slices.Repeat([]int{-1}, len(m.clues))
	return func(from int) int {
		for i, clue := range m.clues {
			if places[i] < from {
				places[i] = len(lower)
				if j := bytes.Index(lower[from:], clue); j >= 0 {
					places[i] = from + j
				}
			}
		}
		return slices.Min(places)
	}
}

// excerpt is a line, or of a long one the part around the match.
func (m *matcher) excerpt(line []byte) string {
	if len(line) <= maxShown {
		return strings.ToValidUTF8(string(line), "\ufffd")
	}
	start := max(0, m.re.FindIndex(line)[0]-maxShown/4)
	return "…" + strings.ToValidUTF8(string(line[start:min(len(line), start+maxShown)]), "") + "…"
}

// lowerASCII copies text with A to Z in lower case, eight bytes at a time, and reports whether all of it is ASCII.
func lowerASCII(to, text []byte) bool {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	lower := func(x uint64) uint64 {
		seen |= x
		low := x &^ high
		// A byte's high bit is set in the first sum from A up, and in the second past Z.
		return x | ((low+(0x80-'A')*ones)&^(low+(0x7f-'Z')*ones)&^x&high)>>2
	}
	for ; len(text) >= 8 && len(to) >= 8; text, to = text[8:], to[8:] {
		binary.LittleEndian.PutUint64(to, lower(binary.LittleEndian.Uint64(text)))
	}
	for i, c := range text {
		to[i] = byte(lower(uint64(c)))
	}
	return seen&high == 0
}
