package server

import (
	"bytes"
	"path"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent/plan"
	"errand/permissions/accounts"
)

// schemaName keeps apart the types of the plan language and of the journal from those of replies.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch from := path.Base(t.PkgPath()); {
	case from == "plan" && !strings.HasPrefix(name, "Plan"):
		return "Plan" + name
	case from == "machine" && name != "Event":
		return "Journal" + name
	}
	return name
}

// approveSchema describes store.Approve.
type approveSchema struct{}

func (approveSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Enum: []any{false, true, "reads"}}
}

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

func jsonOf[T any](api huma.API) *huma.MediaType {
	return &huma.MediaType{Schema: api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}
}

// repliesWithText is the option for an operation whose reply is not JSON.
func repliesWithText(mediaType, description string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		content := map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{Type: huma.TypeString}}}
		op.Responses = map[string]*huma.Response{"200": {Description: description, Content: content}}
	}
}

// describeNoPlan says that a task's plan can be null, which no tag can say of an object.
func (s *Server) describeNoPlan() {
	field := s.api.OpenAPI().Components.Schemas.Map()["Task"].Properties["plan"]
	field.Ref, field.AnyOf = "", []*huma.Schema{{Ref: field.Ref}, {Type: "null"}}
}

// describeProblems says that any operation can fail, which Huma leaves out where several replies are listed,
// and that a problem's errors may be those of a plan.
func (s *Server) describeProblems() {
	content := map[string]*huma.MediaType{"application/problem+json": jsonOf[huma.ErrorModel](s.api)}
	for _, item := range s.api.OpenAPI().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				op.Responses["default"] = &huma.Response{Description: "A problem", Content: content}
			}
		}
	}
	errors := s.api.OpenAPI().Components.Schemas.Map()["ErrorModel"].Properties["errors"]
	errors.Items = &huma.Schema{AnyOf: []*huma.Schema{errors.Items, jsonOf[plan.Problem](s.api).Schema}}
}
