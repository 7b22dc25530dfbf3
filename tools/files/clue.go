package files

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// clue is something quick to find that every match of a pattern holds: one of some words, in
// lower-case ASCII, or a run of bytes from a class. The zero clue is found everywhere.
type clue struct {
	words [][]byte
	class *[256]bool
	// length is that of the run, or of the shortest word.
	length int
}

// weight says roughly how rare the clue is.
func (c clue) weight() int {
	if c.class != nil {
		return min(c.length, 5)
	}
	return 2 * c.length
}

func clueOf(re *syntax.Regexp) (best clue) {
	consider := func(c clue) {
		if c.weight() > best.weight() || c.weight() == best.weight() && c.length > best.length {
			best = c
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, word := range strings.FieldsFunc(string(re.Rune), func(r rune) bool { return r >= utf8.RuneSelf }) {
			consider(clue{words: [][]byte{fromRarest(bytes.ToLower([]byte(word)))}, length: len(word)})
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			consider(clueOf(sub))
		}
	case syntax.OpRepeat:
		if sub := re.Sub[0]; re.Min > 0 && sub.Op == syntax.OpCharClass {
			best = clue{class: new([256]bool), length: re.Min}
			for span := range slices.Chunk(sub.Rune, 2) {
				for b := range rune(256) {
					best.class[b] = best.class[b] || span[0] <= b && b <= span[1] || b >= utf8.RuneSelf && span[1] >= utf8.RuneSelf
				}
			}
		}
	case syntax.OpAlternate:
		for i, sub := range re.Sub {
			c := clueOf(sub)
			if c.words == nil {
				return clue{}
			}
			if best.words = append(best.words, c.words...); i == 0 || c.length < best.length {
				best.length = c.length
			}
		}
	}
	return best
}

// fromRarest drops the start of a long word, up to a rare letter: bytes.Index is quickest when the first byte is rare.
func fromRarest(word []byte) []byte {
	const byFrequency, keep = " etrnaisolcdupfmgh", 5
	rarity := func(i int) uint { return uint(strings.IndexByte(byFrequency, word[i])) }
	start := 0
	for i := range len(word) - keep + 1 {
		if rarity(i) > rarity(start) {
			start = i
		}
	}
	return word[start:]
}

// finder returns a function that gives the clue's next place in a text, or the text's length.
func (c clue) finder(text, scratch []byte) func(from int) int {
	if c.class != nil {
		return func(from int) int {
			// From the end of each window, as one byte outside the class rules out all before it.
			for i := from + c.length - 1; i < len(text); i-- {
				if !c.class[text[i]] {
					from, i = i+1, i+1+c.length
				} else if i == from {
					return from
				}
			}
			return len(text)
		}
	}
	// The Kelvin sign and the long s match k and s in any case, and are in no word.
	if c.words == nil || !lowerASCII(scratch, text) && (bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f"))) {
		return func(from int) int { return from }
	}
	lower, places := scratch[:len(text)], slices.Repeat([]int{-1}, len(c.words))
	return func(from int) int {
		for i, word := range c.words {
			if places[i] < from {
				places[i] = len(lower)
				if j := bytes.Index(lower[from:], word); j >= 0 {
					places[i] = from + j
				}
			}
		}
		return slices.Min(places)
	}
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
