package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse reads a plan file in YAML or JSON, of at most maxBytes with its aliases written out.
// Its error is Problems, with their lines.
func Parse(data []byte, maxBytes int) (*Plan, error) {
	text, err := toJSON(data, maxBytes)
	if err != nil {
		return nil, err
	}
	p, problems := decode(text)
	problems.Locate(data)
	return whole(p, problems)
}

// File is a plan file on its way to a server. Its faults of form are still in it, to be named with those that only a server can find.
type File struct {
	JSON   json.RawMessage
	Inputs map[string]Input
}

// Transcribe is Parse for a client. It fails only if the file holds nothing like a plan.
func Transcribe(data []byte, maxBytes int) (File, error) {
	text, err := toJSON(data, maxBytes)
	if err != nil {
		return File{}, err
	}
	p, problems := decode(text)
	if p == nil {
		return File{}, problems
	}
	return File{text, p.Inputs}, nil
}

func withoutBOM(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders never fail
	return text
}

func toJSON(data []byte, maxBytes int) ([]byte, error) {
	if len(data) > maxBytes {
		return nil, Problems{{Message: fmt.Sprintf("the plan is larger than the limit of %d bytes", maxBytes)}}
	}
	if data = withoutBOM(data); json.Valid(data) {
		return data, nil
	}
	root, err := readYAML(data)
	if err != nil {
		return nil, err
	}
	room := maxBytes
	if err := weigh(root, &room, 0); err != nil {
		return nil, err
	} else if room < 0 {
		return nil, Problems{{Message: fmt.Sprintf("with its aliases written out, the plan is larger than the limit of %d bytes", maxBytes)}}
	}
	v, err := fromYAML(root)
	if err != nil {
		return nil, err
	}
	return []byte(encode(v)), nil
}

func faultAt(n *yaml.Node, format string, args ...any) error {
	return Problems{{Line: n.Line, Message: fmt.Sprintf(format, args...)}}
}

func readYAML(data []byte) (root *yaml.Node, _ error) {
	for d := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := d.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, Problems{{Message: "the plan is empty; it needs steps"}}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, Problems{syntaxProblem(err, data)}
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, faultAt(&document, "a second document starts here; a file holds one plan")
		default:
			root = document.Content[0]
		}
	}
}

func syntaxProblem(err error, data []byte) Problem {
	p := Problem{Message: clip(strings.TrimPrefix(err.Error(), "yaml: "), 300)}
	if _, err := fmt.Sscanf(p.Message, "line %d:", &p.Line); err == nil {
		_, p.Message, _ = strings.Cut(p.Message, ": ")
	}
	p.Message = "the plan is not valid YAML or JSON: " + p.Message + SyntaxHint(data)
	return p
}

// SyntaxHint ends a message about YAML that cannot be read with the likely cause, if there is one.
func SyntaxHint(data []byte) string {
	if !utf8.Valid(data) {
		return "; save the file as UTF-8"
	}
	for _, cause := range [][2]string{
		{"\\A\\s*```", "remove the ``` lines around it"},
		{`(?m)^\s*//`, "a comment starts with #"},
		{`(?m)^[ -]*\w*:?\x{A0}`, "replace its no-break spaces with plain ones"},
		{`(?m)^ *\t\s*[\w-]`, "indent with spaces, not tabs"},
		{`[{\[,] *(\w+: +)?\$\{\{|: [^"'\n]*\$\{\{.*: .*\}\}`, `a ${{ }} needs "quotes" inside { } or [ ], and if it has ": " in it`},
	} {
		if regexp.MustCompile(cause[0]).Match(data) {
			return "; " + cause[1]
		}
	}
	return ""
}

// weigh follows the aliases without copying anything, until room runs out. An alias inside itself ends as too deep.
func weigh(n *yaml.Node, room *int, depth int) error {
	if n.Alias != nil {
		n = n.Alias
	}
	if depth >= maxDepth && len(n.Content) > 0 {
		return faultAt(n, "%s", tooDeep)
	}
	*room -= len(n.Value) + 1
	for i := 0; i < len(n.Content) && *room >= 0; i++ {
		if err := weigh(n.Content[i], room, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func fromYAML(n *yaml.Node) (_ any, err error) {
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
		return nil, faultAt(n, "YAML reads %s as a tag; put the value in quotes", clip(n.Tag, 40))
	}
	switch n.Kind {
	case yaml.AliasNode:
		return fromYAML(n.Alias)
	case yaml.MappingNode:
		return fromMapping(n)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = fromYAML(n.Content[i])
		}
		return list, err
	}
	// Only what JSON would read the same way is more than text. So no, 007, 1:30 and dates stay as written.
	if n.Style == 0 {
		switch n.Value {
		case "", "~", "null", "Null", "NULL":
			return nil, nil
		case "true", "True", "TRUE", "false", "False", "FALSE":
			return strings.EqualFold(n.Value, "true"), nil
		}
		if strings.ContainsAny(n.Value[:1], "-0123456789") && json.Valid([]byte(n.Value)) {
			return json.Number(n.Value), nil
		}
	}
	return n.Value, nil
}

func fromMapping(n *yaml.Node) (any, error) {
	object := map[string]any{}
	var merged []any
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		v, err := fromYAML(n.Content[i+1])
		_, repeated := object[key.Value]
		switch list, isList := v.([]any); {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, faultAt(key, `a key must be plain text; a reference is written "${{ id.field }}"`)
		case repeated:
			return nil, faultAt(key, "%q is given twice; keep one", clip(key.Value, 80))
		case key.Tag != "!!merge":
			object[key.Value] = v
		case isList:
			merged = append(merged, list...)
		default:
			merged = append(merged, v)
		}
	}
	for _, v := range merged {
		fields, ok := v.(map[string]any)
		if !ok {
			return nil, faultAt(n, "<< merges objects, not %s", describe(v))
		}
		for key, field := range fields {
			if _, ok := object[key]; !ok {
				object[key] = field
			}
		}
	}
	return object, nil
}
