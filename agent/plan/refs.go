package plan

import "slices"

// The names that an expression knows besides the ids of steps.
const (
	nameItem     = "item"
	nameInputs   = "inputs"
	namePrevious = "previous"
	nameNow      = "now"
	nameToday    = "today"
)

// Refs is all that some references may read. Its lists are sorted and have no repeats.
type Refs struct {
	Steps []string
	// Required are the Steps named outside any default(). Either side of a default() may be a skipped
	// step, as in default(a.text, b.text); if both are, Resolve reports ErrSkipped.
	Required []string
	// Previous are steps of the previous plan. "*" means any of them.
	Previous     []string
	Item, Inputs bool
}

// Reads returns what the references in a JSON value may read.
func Reads(v any) Refs { return readsOf(v) }

// Refs returns what the step's args, if and for_each may read.
func (s *Step) Refs() Refs { return readsOf(s.Args, s.If, s.ForEach) }

func readsOf(values ...any) (r Refs) {
	for _, v := range values {
		eachExpression(v, func(e *expression) {
			r.Steps = append(r.Steps, e.refs.Steps...)
			r.Required = append(r.Required, e.refs.Required...)
			r.Previous = append(r.Previous, e.refs.Previous...)
			r.Item, r.Inputs = r.Item || e.refs.Item, r.Inputs || e.refs.Inputs
		})
	}
	r.Steps, r.Required, r.Previous = distinct(r.Steps), distinct(r.Required), distinct(r.Previous)
	return r
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *Refs) gather(n *node, guarded bool) {
	if n.kind == indexNode && n.args[0].is(namePrevious) {
		if id, ok := n.key(); ok {
			r.Previous = append(r.Previous, id)
			return
		}
	}
	if n.kind == globalNode {
		switch n.name {
		case nameNow, nameToday:
		case nameItem:
			r.Item = true
		case nameInputs:
			r.Inputs = true
		case namePrevious:
			r.Previous = append(r.Previous, "*")
		default:
			r.Steps = append(r.Steps, n.name)
			if !guarded {
				r.Required = append(r.Required, n.name)
			}
		}
	}
	for _, arg := range n.args {
		r.gather(arg, guarded || n.kind == callNode && n.name == "default")
	}
}
