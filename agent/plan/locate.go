package plan

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Locate fills in the line of each problem from the plan's source, in YAML or JSON.
// For a field that is absent it gives the line of what should hold it.
func (ps Problems) Locate(source []byte) {
	unplaced := func(p Problem) bool { return p.Line == 0 && (p.Step != "" || p.Field != "") }
	if !slices.ContainsFunc(ps, unplaced) {
		return
	}
	root, err := readYAML(withoutBOM(source))
	if err != nil {
		return
	}
	for i, p := range ps {
		if unplaced(p) {
			n := stepNode(root, p.Step)
			ps[i].Line = lineOf(n, p.Field, n.Line)
		}
	}
}

// child follows the first part of a path. It returns the line of that part, and the rest of the path.
func child(n *yaml.Node, path string) (found *yaml.Node, line int, rest string) {
	for i, entry := range n.Content {
		name, value := "["+strconv.Itoa(i)+"]", entry
		if n.Kind == yaml.MappingNode {
			if i%2 == 1 {
				continue
			}
			name, value = entry.Value, n.Content[i+1]
		}
		if rest, ok := strings.CutPrefix(path, name); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return value, entry.Line, strings.TrimPrefix(rest, ".")
		}
	}
	return nil, 0, ""
}

func lineOf(n *yaml.Node, path string, line int) int {
	if next, at, rest := child(n, path); next != nil && path != "" {
		return lineOf(next, rest, at)
	}
	return line
}

func stepNode(root *yaml.Node, name string) *yaml.Node {
	if steps, _, _ := child(root, "steps"); steps != nil && name != "" {
		for i, step := range steps.Content {
			if id, _, _ := child(step, "id"); name == label("", i) || id != nil && id.Value == name {
				return step
			}
		}
	}
	return root
}
