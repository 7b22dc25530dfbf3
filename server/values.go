package server

import (
	"bytes"
	"errors"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent/plan"
	"errand/permissions/accounts"
)

// rawObject is a JSON object as it was sent, so that its numbers keep every digit.
type rawObject []byte

func (o *rawObject) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*o = bytes.Clone(data)
	}
	return nil
}

func (rawObject) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Type: huma.TypeObject} }

func (o rawObject) fields() (map[string]any, error) {
	if o == nil {
		return nil, nil
	}
	v, err := plan.DecodeValue(o)
	fields, ok := v.(map[string]any)
	if !ok {
		return nil, accounts.Invalid("inputs cannot be read as an object: %v", err)
	}
	return fields, nil
}

// rawPlan is a plan as it was sent. The plan language checks it, as that can name the step at fault and Huma cannot.
type rawPlan struct{ rawObject }

func (rawPlan) Schema(r huma.Registry) *huma.Schema {
	shown := map[string]any{"allOf": []any{r.Schema(reflect.TypeFor[plan.Plan](), true, "")}}
	return &huma.Schema{Type: huma.TypeObject, Extensions: shown}
}

func (p rawPlan) decode() (*plan.Plan, error) {
	if p.rawObject == nil {
		return nil, nil
	}
	return plan.Decode(p.rawObject)
}

// diagnose makes an error in the form of a plan name the plan's other problems too.
func (p rawPlan) diagnose(err error, check func(*plan.Plan) error) error {
	if _, malformed := errors.AsType[plan.Problems](err); !malformed {
		return err
	}
	return plan.Diagnose(p.rawObject, check)
}

// duration is a length of time, written like 90s or 2h.
type duration struct{ time.Duration }

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return accounts.Invalid("%q is not a length of time such as 30s, 10m or 2h", text)
	}
	d.Duration = parsed
	return nil
}

func (duration) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Examples: []any{"30s"}}
}
