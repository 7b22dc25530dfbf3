package files

import (
	"regexp/syntax"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// parsePattern reads a regular expression in which an accented letter matches both of its spellings:
// one character, or a letter and a mark as macOS and PDFs often give it. Nobody can see which a file has.
func parsePattern(expr string) (*syntax.Regexp, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err == nil {
		respell(tree)
	}
	return tree, err
}

func respell(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		respell(sub)
	}
	if re.Op != syntax.OpLiteral {
		return
	}
	literal := func(s string) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune(s)}
	}
	var parts []*syntax.Regexp
	text, done := string(re.Rune), 0
	for at, size := 0, 0; at < len(text); at += size {
		size = norm.NFC.NextBoundaryInString(text[at:], true)
		letter := text[at : at+size]
		forms := slices.Compact([]string{norm.NFD.String(letter), letter, norm.NFC.String(letter)})
		if len(forms) == 1 {
			continue
		}
		either := &syntax.Regexp{Op: syntax.OpAlternate}
		for _, form := range forms {
			either.Sub = append(either.Sub, literal(form))
		}
		parts, done = append(parts, literal(text[done:at]), either), at+size
	}
	if parts != nil {
		*re = syntax.Regexp{Op: syntax.OpConcat, Sub: slices.DeleteFunc(append(parts, literal(text[done:])), func(part *syntax.Regexp) bool {
			return part.Op == syntax.OpLiteral && len(part.Rune) == 0
		})}
	}
}
