package backend

import "strings"

// thinkTags parts reasoning from text for servers that leave both in one stream, as <think>…</think>text.
// Only a tag that opens the reply counts, so an answer may speak of such tags. It holds back nothing but a possible tag.
type thinkTags struct {
	state   int
	closing string
	held    string
}

const (
	beforeTag = iota
	inThought
	afterTag
	inText
)

const blank = " \t\r\n"

func (t *thinkTags) split(piece string) (thought, text string) {
	piece, t.held = t.held+piece, ""
	if t.state == beforeTag {
		t.state = inText
		start := strings.TrimLeft(piece, blank)
		for _, tag := range []string{"<think>", "<thinking>", "<thought>"} {
			if rest, ok := strings.CutPrefix(start, tag); ok {
				t.state, t.closing, piece = inThought, "</"+tag[1:], rest
			} else if strings.HasPrefix(tag, start) && len(piece) < 64 {
				t.state, t.held = beforeTag, piece
				return "", ""
			}
		}
	}
	if t.state == inThought {
		var closed bool
		if thought, piece, closed = strings.Cut(piece, t.closing); !closed {
			if i := strings.LastIndexByte(thought, '<'); i >= 0 && strings.HasPrefix(t.closing, thought[i:]) {
				thought, t.held = thought[:i], thought[i:]
			}
			return thought, ""
		}
		t.state = afterTag
	}
	if t.state == afterTag {
		if piece = strings.TrimLeft(piece, blank); piece != "" {
			t.state = inText
		}
	}
	return thought, piece
}

// flush gives up what turned out to be no tag.
func (t *thinkTags) flush() (thought, text string) {
	if t.state == inThought {
		return t.held, ""
	}
	return "", t.held
}

// splitUnopened handles templates that put <think> in the prompt, so that the reply only closes it.
func splitUnopened(reply string) (thought, text string) {
	if thought, text, ok := strings.Cut(reply, "\n</think>\n"); ok && !strings.Contains(thought, "<think>") {
		return thought, strings.TrimLeft(text, blank)
	}
	return "", reply
}
