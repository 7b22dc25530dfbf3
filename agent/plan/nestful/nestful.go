// Package nestful turns the gold plans of NESTFUL (IBM Research, arXiv:2409.03797) into Errand plans,
// with stand-in tools to run them against. It serves tests and benchmarks.
package nestful

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"errand/agent/plan"
	"errand/tools"
)

// Set is the items and the tools of each subset.
type Set struct {
	Items []Item
	Tools map[string][]*tools.Tool
}

// Item is a request and its gold plan.
type Item struct {
	ID      string `json:"id"`
	Subset  string `json:"subset"`
	Request string `json:"input"`
	// Calls end with the one that names what the answer needs, which is no tool.
	Calls []Call `json:"output"`
}

// Call is one call of a gold plan.
type Call struct {
	Name      string         `json:"name"`
	Label     string         `json:"label"`
	Arguments map[string]any `json:"arguments"`
}

const resultCall = "var_result"

// Load reads items.json and tools.json from a folder.
func Load(dir string) (*Set, error) {
	set := &Set{Tools: map[string][]*tools.Tool{}}
	var specs map[string][]spec
	for name, into := range map[string]any{"items.json": &set.Items, "tools.json": &specs} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		if err := d.Decode(into); err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
	}
	for subset := range specs {
		set.Tools[subset] = standIns(subset, specs[subset], set.Items)
	}
	return set, nil
}

// Tool returns a stand-in of a subset by its name in plans, or nil.
func (s *Set) Tool(subset, name string) *tools.Tool {
	for _, t := range s.Tools[subset] {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// ToolName is a tool's name without the dots that providers of models refuse.
func ToolName(name string) string { return strings.ReplaceAll(name, ".", "_") }

var (
	// reference matches $var1$ and $var1.Some field.list[0]$.
	reference = regexp.MustCompile(`\$(var\d+)((?:\.[^$]+)?)\$`)
	pathPart  = regexp.MustCompile(`\.[^.\[]+|\[\d+\]`)
	plainPart = regexp.MustCompile(`^(\.[A-Za-z_]\w*|\[\d+\])$`)
)

// Plan translates the gold plan: a label becomes an id, and $var1.field$ becomes ${{ var1.field }}.
func (it Item) Plan() *plan.Plan {
	p := &plan.Plan{Summary: it.Request}
	for _, call := range it.Calls {
		args := mapText(call.Arguments, translate).(map[string]any)
		if call.Name == resultCall {
			p.Result = args
		} else {
			p.Steps = append(p.Steps, plan.Step{ID: call.Label, Tool: ToolName(call.Name), Args: args})
		}
	}
	return p
}

func translate(text string) any {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		return "${{ " + pathPart.ReplaceAllStringFunc(strings.Trim(ref, "$"), func(part string) string {
			if plainPart.MatchString(part) {
				return part
			}
			return "['" + part[1:] + "']"
		}) + " }}"
	})
}

// Expect returns the arguments that a call must receive, given the outputs so far by label.
// It follows NESTFUL's own notation, so it is a check on both the translation and the plan language.
func (c Call) Expect(outputs map[string]any) map[string]any {
	follow := func(ref string) any {
		m := reference.FindStringSubmatch(ref)
		v := outputs[m[1]]
		for _, part := range pathPart.FindAllString(m[2], -1) {
			var i int
			if list, ok := v.([]any); ok {
				_, _ = fmt.Sscanf(part, "[%d]", &i) // pathPart has matched it
				v = list[i]
			} else {
				v = v.(map[string]any)[part[1:]]
			}
		}
		return v
	}
	return mapText(c.Arguments, func(text string) any {
		if text != "" && reference.FindString(text) == text {
			return follow(text)
		}
		return reference.ReplaceAllStringFunc(text, func(ref string) string { return fmt.Sprint(follow(ref)) })
	}).(map[string]any)
}

// mapText copies a JSON value, changing each string.
func mapText(v any, change func(string) any) any {
	switch v := v.(type) {
	case string:
		return change(v)
	case []any:
		list := []any{}
		for _, item := range v {
			list = append(list, mapText(item, change))
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, field := range v {
			object[key] = mapText(field, change)
		}
		return object
	}
	return v
}
