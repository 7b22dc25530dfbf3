package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/model"
)

const (
	// The bytes that one value may take in a prompt start at mostRoom and are halved until it fits.
	// Coarse steps keep the prompt's beginning the same from turn to turn, so that providers can cache it.
	mostRoom, usualRoom, leastRoom = 16 << 10, 2 << 10, 256
	leastPreview                   = 200
	mostMessage, leastMessage      = 64 << 10, 512
)

// prompt is all that a turn could tell the model.
type prompt struct {
	briefings []briefing // from the fullest to the briefest
	mustCall  bool
	history   []exchange // newest first
	older     bool       // there is more history than that
	opening   entry
	entries   []entry
	// private and outside describe the history.
	private []string
	outside bool

	load   func(hash string) ([]byte, error)
	loaded map[string][]byte
	cut    bool
}

// cuts say how much of a prompt to keep.
type cuts struct {
	briefing, history, skipped, room int
	// message, if set, bounds the bytes of each whole message and call.
	message int
	// noExamples is for a window in which they would leave no room to work.
	noExamples bool
}

// replyRoom is the part of a window that is kept for the reply.
func replyRoom(window int) int { return min(window/4, 16_000) }

// send makes the call. If the provider counts more tokens than were estimated, it tries again with fewer.
func (p *prompt) send(ctx context.Context, client *model.Client, onText, onThought func(string)) (reply model.Reply, note string, err error) {
	budget := client.Window()
	for range 3 {
		var request model.Request
		if request, note, err = p.fit(min(budget, client.Window()-replyRoom(client.Window()))); err != nil {
			return reply, "", fmt.Errorf("%w of %s (%d tokens); shorten it, or raise --model-context", err, client.Name(), client.Window())
		}
		request.OnText, request.OnThought = onText, onThought
		if reply, err = client.Generate(ctx, request); !errors.Is(err, model.ErrTooLong) {
			break
		}
		budget = request.Tokens() * 3 / 4
	}
	return reply, note, err
}

// fit gives up the least that it can: first the ends of long values, then old messages, then old turns.
func (p *prompt) fit(budget int) (model.Request, string, error) {
	c := cuts{history: len(p.history), room: mostRoom}
	// A briefing that leaves no room to work in would only be given up a turn later, and the cache with it.
	last := len(p.briefings) - 1
	crowds := func(b briefing) bool { return b.request(nil).Tokens() > budget*4/5 }
	for c.briefing < last && crowds(p.briefings[c.briefing]) {
		c.briefing++
	}
	c.noExamples = c.briefing == last && p.briefings[last].examples != nil && crowds(p.briefings[last])
	for {
		request, err := p.render(c)
		if err != nil || request.Tokens() <= budget {
			return request, p.note(c), err
		}
		switch next := p.laterTurn(c.skipped); {
		case c.room > usualRoom:
			c.room /= 2
		case c.history > 1:
			c.history /= 2
		case c.briefing < min(last, int(listed)):
			c.briefing++
		case c.room > leastRoom:
			c.room /= 2
		case c.history > 0:
			c.history = 0
		case next > c.skipped:
			c.skipped = next
		case c.briefing < last:
			c.briefing++
		case c.message == 0:
			c.message = mostMessage
		case c.message > leastMessage:
			c.message /= 2
		default:
			return request, "", errors.New("the request does not fit the window")
		}
	}
}

// laterTurn returns where the transcript would begin without about a quarter of what follows from.
func (p *prompt) laterTurn(from int) int {
	later := from
	for i := from + 1; i < len(p.entries) && later <= from+(len(p.entries)-from)/4; i++ {
		if p.entries[i].Role == model.Assistant {
			later = i
		}
	}
	return later
}

func (p *prompt) render(c cuts) (model.Request, error) {
	p.cut = false
	messages, records := p.remembered(c.history, c.room*2)
	for i, e := range slices.Concat([]entry{p.opening}, p.entries[c.skipped:]) {
		var text strings.Builder
		if i == 0 {
			text.WriteString(records)
		}
		for _, part := range e.parts {
			value, err := p.preview(part, c.room)
			if err != nil {
				return model.Request{}, err
			}
			text.WriteString(part.text)
			text.Write(value)
		}
		if i == 0 && c.skipped > 0 {
			text.WriteString("\n\nYour earliest turns on this are left out.")
		}
		// The request itself is never cut: half of an instruction is another instruction.
		if e.Text = text.String(); i > 0 && c.message > 0 {
			e.Message, p.cut = shorten(e.Message, c.message), true
		}
		// Some servers want the roles to alternate.
		if last := len(messages) - 1; i > 0 && e.Role == model.User && messages[last].Role == model.User {
			messages[last].Text += "\n\n" + e.Text
		} else {
			messages = append(messages, e.Message)
		}
	}
	b := p.briefings[c.briefing]
	if c.noExamples {
		b.system, b.examples = strings.TrimSuffix(b.system, examplesNote), nil
	}
	request := b.request(messages)
	request.MustCall = p.mustCall
	return request, nil
}

// shorten keeps both ends of a message's text, since a report ends with what to do next.
func shorten(m model.Message, limit int) model.Message {
	if half := limit / 2; len(m.Text) > limit {
		m.Text = journal.Clip(m.Text[:len(m.Text)-half], half) + strings.ToValidUTF8(m.Text[len(m.Text)-half:], "")
	}
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		if len(call.Args) > limit {
			// A provider's opaque part may repeat the call, or sign it.
			m.Calls[i].Args, m.Opaque = string(journal.Preview([]byte(call.Args), limit)), nil
		}
	}
	if len(m.Opaque) > limit {
		m.Opaque = nil
	}
	return m
}

func (p *prompt) preview(part part, room int) ([]byte, error) {
	v, limit := part.value, max(room/max(part.share, 1), leastPreview)
	p.cut = p.cut || v.Size() > limit && part.share < usedShare
	if v.Hash == "" || limit <= len(v.JSON) {
		return journal.Preview(v.JSON, limit), nil
	}
	// A value can be huge, so it is read once, and only its longest preview is kept.
	if p.loaded[v.Hash] == nil {
		whole, err := p.load(v.Hash)
		if err != nil {
			return nil, err
		}
		p.loaded[v.Hash] = journal.Preview(whole, mostRoom)
	}
	return journal.Preview(p.loaded[v.Hash], limit), nil
}

// note tells the user what the model did not see.
func (p *prompt) note(c cuts) string {
	var left []string
	if c.history < len(p.history) || p.older {
		left = append(left, fmt.Sprintf("all but the last %d earlier messages", c.history))
	}
	if c.skipped > 0 {
		left = append(left, "its own earliest turns")
	}
	if c.briefing > 0 {
		left = append(left, "the tools' descriptions")
	}
	if c.noExamples {
		left = append(left, "the examples")
	}
	if p.cut {
		left = append(left, "the ends of long texts")
	}
	if len(left) == 0 {
		return ""
	}
	return "left out of the model's prompt: " + strings.Join(left, "; ")
}
