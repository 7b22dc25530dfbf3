package plan

import (
	"fmt"
	"net/url"
	"regexp"
	"regexp/syntax"
	"strings"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// text is Text within the limits.
func (e *evaluator) text(v any) (string, error) {
	if s, ok := v.(string); ok {
		return s, e.spend(len(s) / bytesPerUnit)
	}
	if err := e.reserveJSON(v); err != nil {
		return "", err
	}
	return Text(v), nil
}

func (e *evaluator) reserveJSON(v any) error {
	room := e.MaxBytes
	if measure(v, &room); room < 0 {
		return e.tooLarge()
	}
	return e.spend(1 + (e.MaxBytes-room)/4)
}

func textFunctions() map[string]function {
	change := func(f func(string) string) function {
		return define("text", typeText, func(_ *evaluator, a []any) (any, error) { return f(a[0].(string)), nil })
	}
	test := func(f func(s, part string) bool) function {
		return define("text, part", typeBool, func(_ *evaluator, a []any) (any, error) { return f(a[0].(string), a[1].(string)), nil })
	}
	return map[string]function{
		"trim": change(strings.TrimSpace), "lower": change(strings.ToLower), "upper": change(strings.ToUpper),
		"startsWith": test(strings.HasPrefix), "endsWith": test(strings.HasSuffix),
		"string": define("value", typeText, func(e *evaluator, a []any) (any, error) { return e.text(a[0]) }),
		"urlEncode": define("value", typeText, func(e *evaluator, a []any) (any, error) {
			s, err := e.text(a[0])
			if err != nil {
				return nil, err
			}
			s = strings.ReplaceAll(url.QueryEscape(s), "+", "%20") // a + is a space only in a query, not in a path
			return s, e.reserve(len(s))
		}),
		"replace": define("text, old, new", typeText, func(e *evaluator, a []any) (any, error) {
			s, old, replacement := a[0].(string), a[1].(string), a[2].(string)
			if err := e.reserve(len(s) + strings.Count(s, old)*(len(replacement)-len(old))); err != nil {
				return nil, err
			}
			return strings.ReplaceAll(s, old, replacement), nil
		}),
		"split": define("text, separator", typeList, func(e *evaluator, a []any) (any, error) { return e.split(a[0].(string), a[1].(string)) }),
		"lines": define("text", typeList, func(e *evaluator, a []any) (any, error) {
			if a[0] == "" {
				return []any{}, nil
			}
			return e.split(strings.TrimSuffix(lineEnds.Replace(a[0].(string)), "\n"), "\n")
		}),
		"matches": define("text, pattern", typeBool, func(e *evaluator, a []any) (any, error) {
			match, err := e.match(a[0].(string), a[1].(string))
			return match != nil, err
		}),
		"extract": define("text, pattern", typeText, func(e *evaluator, a []any) (any, error) {
			match, err := e.match(a[0].(string), a[1].(string))
			if err != nil {
				return nil, err
			} else if match == nil {
				return nil, missing(func() string { return fmt.Sprintf("nothing in %s matches %s", describe(a[0]), clip(a[1].(string), 60)) })
			}
			return match[min(1, len(match)-1)], nil
		}),
		"toJson": define("value", typeText, func(e *evaluator, a []any) (any, error) {
			if err := e.reserveJSON(a[0]); err != nil {
				return nil, err
			}
			return encode(a[0]), nil
		}),
		"fromJson": define("text", "", func(e *evaluator, a []any) (any, error) {
			if err := e.spend(len(a[0].(string)) / 4); err != nil {
				return nil, err
			}
			v, err := DecodeValue([]byte(strings.TrimPrefix(a[0].(string), "\uFEFF")))
			if err != nil {
				return nil, fmt.Errorf("%s is not JSON: %s", describe(a[0]), jsonFault(err))
			}
			return v, nil
		}),
	}
}

func jsonFault(err error) string { return clip(strings.TrimPrefix(err.Error(), "jsontext: "), 300) }

func (e *evaluator) split(s, separator string) (any, error) {
	if err := e.spend(3 * strings.Count(s, separator)); err != nil {
		return nil, err
	}
	return asList(strings.Split(s, separator)), nil
}

// match returns the first match and its groups. Its worst time is the text's length by the compiled pattern's.
func (e *evaluator) match(s, source string) ([]string, error) {
	p, ok := e.patterns[source]
	if !ok {
		if len(source) > maxExpression {
			return nil, fmt.Errorf("a pattern may have at most %d characters", maxExpression)
		}
		tree, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			return nil, err
		}
		program, err := syntax.Compile(tree.Simplify())
		if err != nil {
			return nil, err
		}
		p.size = len(program.Inst)
		if err := e.spend(objectCost * p.size); err != nil {
			return nil, err
		}
		if p.Regexp, err = regexp.Compile(source); err != nil {
			return nil, err
		}
		if e.patterns == nil {
			e.patterns = map[string]pattern{}
		}
		e.patterns[source] = p
	}
	if err := e.spend(len(s) * p.size / bytesPerUnit); err != nil {
		return nil, err
	}
	return p.FindStringSubmatch(s), nil
}
