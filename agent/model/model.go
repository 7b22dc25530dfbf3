// Package model asks a language model for one reply, whichever provider serves it.
package model

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/model/backend"
)

// ErrTooLong is wrapped by the error for a prompt that exceeds the window.
// If the provider stated its window, [Client.Window] returns that from then on.
var ErrTooLong = backend.ErrTooLong

// ErrLength is wrapped by the error for a reply that stopped at a limit on its length.
var ErrLength = backend.ErrLength

// Role is the author of a message.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Request is one turn's prompt. It has Functions or a Schema, not both.
type Request struct {
	Messages  []Message
	Functions []Function
	// Schema asks for Reply.Text to be JSON of that shape. Not every server enforces it, so validate the result.
	Schema *jsonschema.Schema
	// MustCall leaves a plain answer out of the choices in structured mode. With function tools a model can still give one.
	MustCall bool
	// OnText and OnThought get each piece as it arrives, on the goroutine that called Generate. Either may be nil.
	OnText, OnThought func(string)
}

// Message is a part of the prompt. Each call of an Assistant message needs a Tool message right after it.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls and Opaque are those of the reply that an Assistant message repeats.
	Calls  []Call          `json:"calls,omitempty"`
	Opaque json.RawMessage `json:"opaque,omitempty"`
	// CallID and Name are those of the call that a Tool message answers.
	CallID string `json:"call_id,omitempty"`
	Name   string `json:"name,omitempty"`
}

// Function is something that the model may call. Nil Parameters means that it takes none. They must not change once used.
type Function struct {
	Name, Description string
	Parameters        *jsonschema.Schema
	// Strict, if set, is a narrower form of Parameters that structured mode enforces. It is not shown, so it may be large.
	// Its Defs move to the top of the schema that is sent.
	Strict *jsonschema.Schema
	// Signature, if set, is what structured mode's prompt shows in place of Parameters.
	Signature string
	// Withheld has structured mode list the function without allowing it, so that a cached prompt outlasts the change.
	Withheld bool
}

// Call is the model's use of a function. Name and Args are as it wrote them: unknown, perhaps, or not JSON.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"`
}

// Usage counts tokens, cached ones included. It is an estimate if the server gave none.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}

// Reply is what the model said in one turn.
type Reply struct {
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Usage     Usage  `json:"usage"`
	// Finish is the provider's own word for why the reply ended.
	Finish string `json:"finish,omitempty"`
	// Opaque is what this model wants back in later turns. Any other model ignores it.
	Opaque json.RawMessage `json:"opaque,omitempty"`
}

// Message returns the reply as a part of the next prompt.
func (r Reply) Message() Message {
	return Message{Role: Assistant, Text: r.Text, Calls: r.Calls, Opaque: r.Opaque}
}
