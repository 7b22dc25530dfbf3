package backend

import (
	"cmp"
	"strings"
)

// anthropicReader relies on blocks arriving one after another.
type anthropicReader struct {
	*draft
	kept      []anthropicThought
	open      *draftCall
	thinking  strings.Builder
	signature string
	usage     anthropicUsage
}

type anthropicUsage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

func (r *anthropicReader) read(data []byte) (last bool, err error) {
	type content struct {
		Type, ID, Name, Text, Thinking, Signature, Data string
		JSON                                            string `json:"partial_json"`
		Finish                                          string `json:"stop_reason"`
	}
	var event struct {
		Type    string
		Block   content `json:"content_block"`
		Delta   content
		Usage   *anthropicUsage
		Message struct{ Usage *anthropicUsage }
	}
	event.Usage, event.Message.Usage = &r.usage, &r.usage // each count keeps its last reported value
	err = decode(data, &event)
	r.input, r.output = r.usage.Input+r.usage.Written+r.usage.Read, r.usage.Output
	r.finish = cmp.Or(event.Delta.Finish, r.finish)
	for _, c := range []content{event.Block, event.Delta} {
		r.thinking.WriteString(c.Thinking)
		r.signature += c.Signature
		r.grow(len(c.Signature) + len(c.Data))
		r.think(c.Thinking)
		r.say(c.Text)
	}
	switch {
	case event.Block.Type == "tool_use":
		r.open = r.call(event.Block.ID, event.Block.Name)
	case event.Block.Type == "redacted_thinking":
		r.keep(object{"type": event.Block.Type, "data": event.Block.Data})
	case event.Type == "content_block_stop":
		if r.signature != "" {
			r.keep(object{"type": "thinking", "thinking": r.thinking.String(), "signature": r.signature})
		}
		r.thinking.Reset()
		r.open, r.signature = nil, ""
	case r.open != nil:
		r.argue(r.open, event.Delta.JSON)
	}
	return event.Type == "message_stop", err
}

func (r *anthropicReader) keep(block object) {
	r.kept = append(r.kept, anthropicThought{block, r.text.Len(), len(r.calls)})
	r.opaque = r.kept
}
