package server

import (
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent/plan"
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
