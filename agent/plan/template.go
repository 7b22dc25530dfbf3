package plan

import (
	"fmt"
	"strings"
)

const opening = "${{"

// part is a piece of a string in a plan: text, or a reference if expr is set.
type part struct {
	text string
	expr *expression
}

// template is a string in a plan, cut at its references.
type template []part

// parseTemplate returns nil for a string with no ${{ in it.
func parseTemplate(s string) (t template, err error) {
	for {
		before, rest, found := strings.Cut(s, opening)
		if !found {
			if t != nil && s != "" {
				t = append(t, part{text: s})
			}
			return t, nil
		}
		end := closing(rest)
		if end < 0 {
			return nil, fmt.Errorf("%s%s has no closing }}, or a quote in it is not closed; for the characters themselves write ${{ '${{' }}", opening, clip(rest, 60))
		}
		expr, err := compile(strings.TrimSpace(rest[:end]))
		if err != nil {
			return nil, err
		}
		if before != "" {
			t = append(t, part{text: before})
		}
		// Quoted text is no reference, so that ${{ '${{' }} may stand where references may not.
		if text, quoted := expr.root.value.(string); quoted {
			t = append(t, part{text: text})
		} else {
			t = append(t, part{expr: expr})
		}
		s = rest[end+2:]
	}
}

// closing finds the }} that ends an expression, passing over those in its quotes and objects.
func closing(s string) int {
	var quote byte
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(s[i:], "}}"):
			return i
		}
	}
	return -1
}

// lone returns the reference that is the whole string, and so keeps its type.
func (t template) lone() *expression {
	if len(t) == 1 {
		return t[0].expr
	}
	return nil
}

// fill joins the parts, with mark in place of each reference.
func (t template) fill(mark string) string {
	var b strings.Builder
	for _, p := range t {
		if p.expr != nil {
			b.WriteString(mark)
		}
		b.WriteString(p.text)
	}
	return b.String()
}

// rewrite copies a JSON value, replacing each string that has a ${{ in it. A replacement is never looked into.
func rewrite(v any, replace func(template) (any, error)) (_ any, err error) {
	switch v := v.(type) {
	case string:
		t, err := parseTemplate(v)
		if t == nil {
			return v, err
		}
		return replace(t)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			if list[i], err = rewrite(v[i], replace); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		// In order, so that the same values always give the same error.
		object := make(map[string]any, len(v))
		for _, key := range keysOf(v) {
			if object[key], err = rewrite(v[key], replace); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}

// eachExpression visits the references in a JSON value.
func eachExpression(v any, visit func(*expression)) {
	switch v := v.(type) {
	case string:
		t, _ := parseTemplate(v) // a string with a fault resolves to nothing, so it reads nothing
		for _, p := range t {
			if p.expr != nil {
				visit(p.expr)
			}
		}
	case []any:
		for _, e := range v {
			eachExpression(e, visit)
		}
	case map[string]any:
		for _, e := range v {
			eachExpression(e, visit)
		}
	}
}

func hasReference(v any) (found bool) {
	eachExpression(v, func(*expression) { found = true })
	return found
}
