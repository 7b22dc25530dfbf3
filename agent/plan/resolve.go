package plan

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"errand/tools/number"
)

// ErrSkipped says that a step has no output.
var ErrSkipped = errors.New("the step was skipped")

// Values are what references resolve to: decoded JSON, with numbers as json.Number or float64.
type Values struct {
	// Step returns a step's output, or an error that wraps ErrSkipped if it has none.
	Step func(id string) (any, error)
	// Previous does the same for the conversation's last plan.
	Previous func(id string) (any, error)
	Inputs   map[string]any
	Item     any
	// Now is in the user's zone.
	Now time.Time
	// MaxBytes limits the result, and each text on the way to it. Zero means 32 MB.
	MaxBytes int
}

const defaultMaxBytes = 32 << 20

// Resolve returns a copy of a JSON value with its references resolved. What they deliver is data:
// it is never read as a reference. The copy may share that data with values, so do not change it in depth.
func Resolve(v any, values Values) (any, error) {
	if values.MaxBytes <= 0 {
		values.MaxBytes = defaultMaxBytes
	}
	e := &evaluator{Values: values}
	room := values.MaxBytes
	deliver := func(x *expression) (any, error) {
		v, err := e.eval(x.root)
		if err == nil {
			v, err = e.export(v, &room)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", x, err)
		}
		return v, nil
	}
	return rewrite(v, func(t template) (any, error) {
		if x := t.lone(); x != nil {
			return deliver(x)
		}
		var b strings.Builder
		for _, p := range t {
			if p.expr != nil {
				v, err := deliver(p.expr)
				if err != nil {
					return nil, err
				}
				b.WriteString(Text(v))
			}
			b.WriteString(p.text)
		}
		if b.Len() > e.MaxBytes {
			return nil, e.tooLarge()
		}
		return b.String(), nil
	})
}

// export takes a value's size as JSON from room, and only then makes its computed numbers json.Number.
// Measuring comes first because a list that holds another many times over is small in memory, but not as JSON.
func (e *evaluator) export(v any, room *int) (any, error) {
	if computed := measure(v, room); *room < 0 {
		return nil, e.tooLarge()
	} else if !computed {
		return v, nil
	}
	return along(v, nil, func(leaf any, _ shape) any {
		if n, ok := leaf.(number.Number); ok {
			return n.JSON()
		}
		return leaf
	}), nil
}

// measure stops as soon as room runs out. It reports whether it met a computed number.
func measure(v any, room *int) (computed bool) {
	switch v := v.(type) {
	case []any:
		*room -= 2
		for i := 0; i < len(v) && *room >= 0; i++ {
			*room--
			computed = measure(v[i], room) || computed
		}
	case map[string]any:
		*room -= 2
		for key, field := range v {
			if *room -= len(key) + 4; *room < 0 {
				break
			}
			computed = measure(field, room) || computed
		}
	case string:
		*room -= len(v) + 2
	case nil, bool:
		*room -= 4
	default:
		*room -= len(Text(v))
		_, computed = v.(number.Number)
	}
	return computed
}
