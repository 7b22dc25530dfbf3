package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// shape is what is known of a value before it exists. Nil is nothing.
type shape = *jsonschema.Schema

// A schema is a large struct, so the plain ones are shared.
var (
	plainShapes = map[string]shape{
		typeNull: {Type: typeNull}, typeBool: {Type: typeBool}, typeNumber: {Type: typeNumber}, typeInteger: {Type: typeInteger},
		typeText: {Type: typeText}, typeList: {Type: typeList}, typeObject: {Type: typeObject},
	}
	noValue = &jsonschema.Schema{Not: &jsonschema.Schema{}}
)

func shapeOfType(t string) shape { return plainShapes[t] }

func listOf(item shape) shape { return &jsonschema.Schema{Type: typeList, Items: item} }

func objectOf(fields map[string]shape) shape {
	return &jsonschema.Schema{Type: typeObject, Properties: fields, AdditionalProperties: noValue}
}

func withField(object shape, name string, field shape) shape {
	more := *object
	more.Properties = map[string]shape{}
	maps.Copy(more.Properties, object.Properties)
	more.Properties[name] = field
	return &more
}

// typesOf lists the types that a shape allows. None means any.
func typesOf(s shape) []string {
	switch {
	case s == nil:
		return nil
	case s.Type != "":
		return []string{s.Type}
	case len(s.Types) > 0:
		return s.Types
	}
	var all []string
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf) {
		types := typesOf(choice)
		if types == nil {
			return nil
		}
		all = append(all, types...)
	}
	return all
}

// onlyType is the one type that a shape allows, null aside, or "".
func onlyType(s shape) (only string) {
	for _, t := range typesOf(s) {
		if t == typeInteger {
			t = typeNumber
		}
		if t != typeNull && t != only {
			if only != "" {
				return ""
			}
			only = t
		}
	}
	return only
}

// accepts reports whether a value of that type may suit a shape, once Conform has done its work.
func accepts(s shape, t string) bool {
	types := typesOf(s)
	return t == "" || types == nil || slices.Contains(types, t) ||
		t == typeNumber && slices.Contains(types, typeInteger) || becomesText(s, t)
}

func becomesText(s shape, t string) bool {
	return (t == typeNumber || t == typeBool) && onlyType(s) == typeText
}

// wanted puts the types of a shape into words.
func wanted(s shape) string {
	var words []string
	for _, t := range typesOf(s) {
		if t != typeNull {
			words = append(words, typeWords[t])
		}
	}
	return strings.Join(words, " or ")
}

func itemsOf(s shape) shape {
	if s == nil || len(s.PrefixItems) > 0 {
		return nil
	}
	return s.Items
}

// fieldOf returns the shape of a field, and false if there can be no such field.
func fieldOf(s shape, name string) (shape, bool) {
	if s == nil {
		return nil, true
	}
	if field, ok := s.Properties[name]; ok {
		return field, true
	}
	if len(s.PatternProperties) > 0 {
		return nil, true
	}
	if rest := s.AdditionalProperties; rest != nil && rest.Not != nil && typesOf(rest.Not) == nil {
		return nil, false
	}
	return s.AdditionalProperties, true
}

// anyOf is what is known of a value that has one of several shapes.
// Of objects that list their fields, it may have the fields of any.
func anyOf(shapes []shape) shape {
	if len(shapes) == 0 {
		return nil
	}
	first := shapes[0]
	if !slices.ContainsFunc(shapes, func(s shape) bool { return s != first }) {
		return first
	}
	fields := map[string]shape{}
	for _, s := range shapes {
		if onlyType(s) != onlyType(first) {
			return nil
		}
		if _, open := fieldOf(s, ""); open || fields == nil {
			fields = nil
			continue
		}
		for name := range s.Properties {
			fields[name] = nil
		}
	}
	if fields != nil {
		return objectOf(fields)
	}
	return shapeOfType(onlyType(first))
}
