package files

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode reads UTF-8, or what a byte order mark announces, and drops the mark.
func decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// checkText refuses what is not text. firstLine is the number of the text's first line in its file.
func checkText(name string, text []byte, firstLine int) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return fmt.Errorf("%s is not text or PDF; a shell step may be able to convert it", name)
	}
	if !utf8.Valid(text) {
		text = bytes.Clone(text)
		loneCRsToLF(text, true)
		for line := range bytes.Lines(text) {
			if !utf8.Valid(line) {
				break
			}
			firstLine++
		}
		return fmt.Errorf("%s is not UTF-8 or UTF-16 text, from line %d; save it as UTF-8, or convert it with iconv", name, firstLine)
	}
	return nil
}

// encodeLike encodes text as the original was, with the same byte order mark.
func encodeLike(original []byte, text string) ([]byte, error) {
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(original, []byte(mark)) {
			return unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
		}
	}
	if bytes.HasPrefix(original, []byte("\ufeff")) {
		text = "\ufeff" + text
	}
	return []byte(text), nil
}
