package files

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	chunkSize = 256 << 10
	// A longer line is searched in pieces of this size.
	maxLine = 64 << 20
	// maxShown bounds the text of a match, in bytes.
	maxShown = 400
)

// matcher finds lines. Go's regexp is slow over much text, so it only sees lines that hold the pattern's clue.
type matcher struct {
	re   *regexp.Regexp
	clue clue
}

var buffers = sync.Pool{New: func() any { return new([2][chunkSize]byte) }}

func newMatcher(pattern string) (*matcher, error) {
	expr := pattern
	// An escape such as \S is no capital letter.
	if !strings.ContainsFunc(regexp.MustCompile(`\\[pP]\{\w*\}|\\[pP]?.`).ReplaceAllString(pattern, ""), unicode.IsUpper) {
		expr = "(?i)" + pattern
	}
	tree, err := parsePattern(expr)
	if err != nil {
		return nil, fmt.Errorf("the pattern %q is no regular expression (%w); to find it as it is, use %s", pattern, err, regexp.QuoteMeta(pattern))
	}
	re, err := regexp.Compile(tree.String())
	return &matcher{re, clueOf(tree)}, err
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
		loneCRsToLF(buf[:n], err != nil)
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
	next := m.clue.finder(text, scratch)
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

// excerpt is a line, or of a long one the part around the match.
func (m *matcher) excerpt(line []byte) string {
	if len(line) <= maxShown {
		return strings.ToValidUTF8(string(line), "\ufffd")
	}
	start := max(0, m.re.FindIndex(line)[0]-maxShown/4)
	return "…" + strings.ToValidUTF8(string(line[start:min(len(line), start+maxShown)]), "") + "…"
}
