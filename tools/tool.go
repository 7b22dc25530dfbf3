// Package tools defines what a tool is. Each family of tools is a package below this one.
package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Effect says what repeating a call would do.
type Effect string

// The effects, from harmless to unrepeatable.
const (
	Pure       Effect = "pure"
	Read       Effect = "read"
	Idempotent Effect = "idempotent"
	Once       Effect = "once"
)

// Writes reports whether a call with this effect changes anything.
func (e Effect) Writes() bool { return e != Pure && e != Read }

// Tool is a definition. It never changes once registered.
type Tool struct {
	Info
	Input, Output *jsonschema.Schema

	definition []byte
	hash       string
	schema     func() (*jsonschema.Resolved, error)
	bind       func(args json.RawMessage) (Bound, error)
}

// Info is the part of a definition that does not depend on its Go types.
type Info struct {
	Name string
	// Version must rise whenever the description, the effect or a schema changes.
	// Zero lets the ledger number it, for definitions that come from outside.
	Version int
	// Description is for the planner. Its first line stands alone in short lists.
	Description string
	// Effect is the strongest that a call can have. Its Assessment may give a weaker one.
	Effect Effect
	// Slow gives calls the long default time-out.
	Slow bool
	// Look offers the tool to the planner before approval: it only reads the user's own data.
	Look bool
	// Keeps says that a call leaves state in its process, which the task's later calls need.
	Keeps bool
	// Data, if set, names the only arguments that may hold references.
	Data []string
	// Unavailable says why the tool cannot be used and what would enable it, or returns "".
	Unavailable func(context.Context, *Env) string
}

// Spec defines a tool from Go types. The schemas are inferred from In and Out:
// a field without omitempty is required, and its jsonschema tag describes it.
type Spec[In, Out any] struct {
	Info
	// Input and Output replace the inferred schemas.
	Input, Output *jsonschema.Schema
	// Refine adds to the input schema what tags cannot say, such as an enum.
	Refine func(input *jsonschema.Schema)
	// Assess declares what the call needs. Nil means the tool's own name on ".".
	Assess func(context.Context, *Env, In) (Assessment, error)
	Run    func(context.Context, *Call, In) (Out, error)
}

// Bound is a tool with its arguments.
type Bound interface {
	Assess(context.Context, *Env) (Assessment, error)
	Run(context.Context, *Call) (any, error)
}

// Define builds a tool. It panics if In or Out has no JSON schema, which is a programming error.
func Define[In, Out any](s Spec[In, Out]) *Tool {
	t := &Tool{Info: s.Info, Input: schemaOf[In](s.Input), Output: schemaOf[Out](s.Output)}
	t.Description = strings.TrimSpace(t.Description)
	if s.Refine != nil {
		s.Refine(t.Input)
	}
	t.definition, _ = json.Marshal([]any{t.Name, t.Description, t.Effect, t.Input, t.Output}) // schemas came from JSON or from types
	sum := sha256.Sum256(t.definition)
	t.hash = hex.EncodeToString(sum[:16])
	t.schema = sync.OnceValues(func() (*jsonschema.Resolved, error) { return t.Input.Resolve(nil) })
	t.bind = func(args json.RawMessage) (Bound, error) {
		b := &bound[In, Out]{spec: &s}
		return b, json.Unmarshal(args, &b.in)
	}
	return t
}

func schemaOf[T any](given *jsonschema.Schema) *jsonschema.Schema {
	if given != nil {
		return given
	}
	s, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err)
	}
	return s
}

// Definition is the content that Hash identifies.
func (t *Tool) Definition() []byte { return t.definition }

// Hash identifies the definition's content.
func (t *Tool) Hash() string { return t.hash }

// Summary is the first line of the description.
func (t *Tool) Summary() string {
	line, _, _ := strings.Cut(t.Description, "\n")
	return line
}

// External reports whether the tool is an MCP server's, named SERVER__TOOL.
func (t *Tool) External() bool { return strings.Contains(t.Name, "__") }

// Bind validates resolved arguments against the input schema and decodes them.
func (t *Tool) Bind(args json.RawMessage) (Bound, error) {
	schema, err := t.schema()
	if err != nil {
		return nil, fmt.Errorf("%s has a faulty input schema: %w", t.Name, err)
	}
	var v any
	if err = json.Unmarshal(args, &v); err == nil {
		err = schema.Validate(v)
	}
	if err != nil {
		return nil, fmt.Errorf("bad arguments for %s: %s", t.Name, strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return t.Sketch(args)
}

// Sketch decodes arguments without validating them, to assess a step whose references are still unknown.
func (t *Tool) Sketch(args json.RawMessage) (Bound, error) {
	b, err := t.bind(args)
	if err != nil {
		return nil, fmt.Errorf("bad arguments for %s: %w", t.Name, err)
	}
	return b, nil
}

type bound[In, Out any] struct {
	spec *Spec[In, Out]
	in   In
}

func (b *bound[In, Out]) Assess(ctx context.Context, env *Env) (a Assessment, err error) {
	if b.spec.Assess != nil {
		a, err = b.spec.Assess(ctx, env, b.in)
	}
	if a.Effect == "" {
		a.Effect = b.spec.Effect
	}
	if len(a.Needs) == 0 {
		a.Needs = []Need{{Action: b.spec.Name, Resource: "."}}
	}
	return a, err
}

func (b *bound[In, Out]) Run(ctx context.Context, c *Call) (any, error) {
	return b.spec.Run(ctx, c, b.in)
}
