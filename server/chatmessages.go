package server

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/server/chattext"
)

// Bounds on what is taken from a chat's earlier messages. The planner reads no more exchanges than this.
const (
	maxImported     = 50
	maxImportedText = 32 << 10
)

// message has the shape that chat completions and AG-UI share.
type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// content is text, or a list of parts.
type content struct {
	text string
	// other names a part that is not text.
	other string
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '{' { // an AG-UI activity, which is for the app alone
		return nil
	} else if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	var texts []string
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		} else {
			c.other = part.Type
		}
	}
	c.text = strings.Join(texts, "\n")
	return err
}

type messages []message

// said returns the user's new message, and those before it. Some apps put their own instructions last.
func (all messages) said() (text string, earlier messages, err error) {
	i := len(all) - 1
	for i >= 0 && all[i].instructs() {
		i--
	}
	switch {
	case i < 0 || all[i].Role != "user":
		return "", nil, huma.Error400BadRequest("the last of messages must have the role user")
	case all[i].Content.other != "":
		return "", nil, huma.Error400BadRequest("the message has a part of type " + all[i].Content.other + ", and only text is taken; put files in the workspace")
	}
	return all[i].Content.text, slices.Concat(all[:i], all[i+1:]), nil
}

func (m message) instructs() bool { return m.Role == "system" || m.Role == "developer" }

// lastReply passes over the empty replies that a stopped request leaves.
func (all messages) lastReply() string {
	for _, m := range slices.Backward(all) {
		if m.Role == "assistant" && strings.TrimSpace(m.Content.text) != "" {
			return m.Content.text
		}
	}
	return ""
}

// importInto gives a new conversation the app's own record. Nothing says where that came from, so it is both private and outside text.
func (all messages) importInto(ask *agent.Ask) {
	var history []machine.Exchange
	for _, m := range all {
		switch text := journal.Clip(chattext.Unmarked(m.Content.text), maxImportedText); {
		case strings.TrimSpace(text) == "":
		case m.Role == "user" || m.instructs():
			history = append(history, machine.Exchange{Goal: text, Answer: "(no reply)"})
		case m.Role == "assistant" && len(history) > 0:
			history[len(history)-1].Answer = text
		}
	}
	if len(history) > 0 {
		ask.History, ask.Private, ask.Outside = history[max(len(history)-maxImported, 0):], []string{"the chat's earlier messages"}, true
	}
}
