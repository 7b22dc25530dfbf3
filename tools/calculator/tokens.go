package calculator

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"errand/tools/number"
)

// spellings turns what people paste into what the parser reads.
var spellings = strings.NewReplacer(
	"**", "^", "×", "*", "·", "*", "⋅", "*", "÷", "/", "−", "-", "–", "-", "π", "pi", "²", "^2 ", "³", "^3 ",
	"$", "", "€", "", "£", "", "¥", "", "Math.", "", "math.", "",
)

var (
	date    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d{4}-[01]\d-[0-3]\d(\b|T)`) })
	grouped = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+|,\d{3})$`) })
)

const digits = "0123456789"

func isDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

func isLetter(s string) bool { return s != "" && s[0]|0x20 >= 'a' && s[0]|0x20 <= 'z' }

// peek returns what is left, from its first character that is not a space.
func (p *parser) peek() string { return strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

// accept consumes a symbol or a whole word if it comes next.
func (p *parser) accept(token string) bool {
	rest, ok := strings.CutPrefix(p.peek(), token)
	if ok = ok && (!isLetter(token) || !isLetter(rest)); ok {
		p.rest = rest
	}
	return ok
}

func (p *parser) word() string {
	s := p.peek()
	p.rest = strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"+digits)
	return strings.ToLower(s[:len(s)-len(p.rest)])
}

func (p *parser) number() (number.Number, error) {
	s := p.peek()
	rest := strings.TrimLeft(s, digits+".")
	for p.commaIsInNumber(rest) {
		rest = strings.TrimLeft(rest[1:], digits+".")
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		exponent := rest[1:]
		if exponent != "" && (exponent[0] == '+' || exponent[0] == '-') {
			exponent = exponent[1:]
		}
		if isDigit(exponent) {
			rest = strings.TrimLeft(exponent, digits)
		}
	}
	text := s[:len(s)-len(rest)]
	p.rest = rest
	// 1,234.5 and 1,234,567 have one reading. 1,234 has two, and Parse says so.
	if p.calls == 0 && strings.Contains(text, ",") && grouped().MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	return number.Parse(text)
}

// commaIsInNumber tells the comma of 1,000 from that of max(1,2). Between arguments it counts as part of
// a number if three digits follow, and either they start with 0 or other commas have a space after them.
func (p *parser) commaIsInNumber(s string) bool {
	after, ok := strings.CutPrefix(s, ",")
	if !ok || !isDigit(after) {
		return false
	}
	group := len(after) - len(strings.TrimLeft(after, digits))
	return p.calls == 0 || group == 3 && (after[0] == '0' || p.spacedCommas)
}

func (p *parser) unexpected(wanted string) error {
	s := p.peek()
	if s == "" {
		return fmt.Errorf("it ends where %s should follow", wanted)
	}
	if r, _ := utf8.DecodeRuneInString(s); r == ':' {
		return fmt.Errorf("expected %s at %.20q; divide with /, and write a time as a number of hours or minutes", wanted, s)
	}
	return fmt.Errorf("expected %s at %.20q", wanted, s)
}
