package backend

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// Bounds on one reply, far above what any model writes on purpose.
const (
	maxReply = 4 << 20
	maxCalls = 256
)

// draft is a reply that is still arriving. Its first failure stays in err, and ends the reading.
type draft struct {
	stream          func(thought, text string) error
	text, reasoning strings.Builder
	tags            thinkTags
	calls           []*draftCall
	input, output   int
	finish          string
	opaque          any
	size            int
	err             error
}

type draftCall struct {
	id, name string
	args     strings.Builder
}

// NewCallID makes up an id for a call. Mistral takes nothing but nine letters or digits.
func NewCallID() string { return rand.Text()[:9] }

// grow counts n more bytes of any kind and reports the progress.
func (d *draft) grow(n int) {
	if d.size += n; d.size > maxReply || len(d.calls) > maxCalls {
		d.err = fmt.Errorf("%w: it passed %d MB or %d calls; ask for less at a time", ErrLength, maxReply>>20, maxCalls)
	}
	if n > 0 {
		d.pass("", "")
	}
}

func (d *draft) pass(thought, text string) {
	if d.err == nil {
		d.reasoning.WriteString(thought)
		d.text.WriteString(text)
		d.err = d.stream(thought, text)
	}
}

func (d *draft) think(piece string) {
	if d.grow(len(piece)); piece != "" {
		d.pass(piece, "")
	}
}

func (d *draft) say(piece string) {
	if d.grow(len(piece)); piece != "" {
		d.pass(d.tags.split(piece))
	}
}

func (d *draft) call(id, name string) *draftCall {
	c := &draftCall{id: id, name: name}
	d.calls = append(d.calls, c)
	d.grow(len(id) + len(name))
	return c
}

func (d *draft) argue(c *draftCall, piece string) {
	c.args.WriteString(piece)
	d.grow(len(piece))
}

// choice closes the draft.
func (d *draft) choice(author string) *llms.ContentChoice {
	d.pass(d.tags.flush())
	choice := &llms.ContentChoice{
		Content: d.text.String(), ReasoningContent: d.reasoning.String(), StopReason: d.finish,
		GenerationInfo: object{InputTokens: d.input, OutputTokens: d.output},
	}
	if choice.ReasoningContent == "" {
		choice.ReasoningContent, choice.Content = splitUnopened(choice.Content)
	}
	taken := map[string]bool{"": true}
	for _, c := range d.calls {
		if taken[c.id] {
			c.id = NewCallID()
		}
		taken[c.id] = true
		choice.ToolCalls = append(choice.ToolCalls, llms.ToolCall{ID: c.id, Type: "function", FunctionCall: &llms.FunctionCall{
			Name: c.name, Arguments: cmp.Or(strings.TrimSpace(c.args.String()), "{}"),
		}})
	}
	if data, err := json.Marshal(d.opaque); err == nil && d.opaque != nil {
		sealed, _ := json.Marshal(envelope{From: author, Data: data})
		choice.GenerationInfo[Opaque] = json.RawMessage(sealed)
	}
	return choice
}
