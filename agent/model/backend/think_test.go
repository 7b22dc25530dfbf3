package backend

import "testing"

func TestThinkTagsSplitAnywhere(t *testing.T) {
	for _, c := range []struct{ reply, thought, text string }{
		{"<think>a < b </t></think>\n\nIt is <b>é</b>", "a < b </t>", "It is <b>é</b>"},
		{"\n<thinking>x</thinking>y", "x", "y"},
		{"<thought>x</thought>y", "x", "y"},
		{"<think>never closed </thi", "never closed </thi", ""},
		{"Write <think> and </think> around it", "", "Write <think> and </think> around it"},
		{" <thin", "", " <thin"},
		{"<table>", "", "<table>"},
		{"the template opened it\n</think>\n\nYes", "the template opened it", "Yes"},
		{"Like so:\n<think>\nx\n</think>\n", "", "Like so:\n<think>\nx\n</think>\n"},
	} {
		for i := range len(c.reply) {
			for j := i; j < len(c.reply); j++ {
				d := &draft{stream: func(_, _ string) error { return nil }}
				d.say(c.reply[:i])
				d.say(c.reply[i:j])
				d.say(c.reply[j:])
				if got := d.choice(""); got.ReasoningContent != c.thought || got.Content != c.text {
					t.Fatalf("%q split at %d and %d: reasoning %q, text %q", c.reply, i, j, got.ReasoningContent, got.Content)
				}
			}
		}
	}
}
