package model

import "unicode/utf8"

// Tokens estimates how many tokens a text takes. It needs no vocabulary, and errs on the high side.
func Tokens(text string) int {
	quarters, previous := 0, ' '
	for _, r := range text {
		quarters += cost(previous, r)
		previous = r
	}
	return (quarters + 3) / 4
}

// cost is in quarters of a token.
func cost(previous, r rune) int {
	lower := func(r rune) bool { return 'a' <= r && r <= 'z' }
	upper := func(r rune) bool { return 'A' <= r && r <= 'Z' }
	digit := func(r rune) bool { return '0' <= r && r <= '9' }
	switch {
	case r >= utf8.RuneSelf:
		return [...]int{2: 4, 3: 8, 4: 12}[utf8.RuneLen(r)]
	case r == ' ', lower(r) && (lower(previous) || previous == ' '):
		return 1
	case digit(r) && previous == ' ': // many vocabularies give each digit a token, and the space another
		return 7
	case digit(r), digit(previous), upper(r) && lower(previous), r == '\n': // as in hashes and base64
		return 4
	default:
		return 3
	}
}

// framing is what a chat template puts around a message, a call or a function.
const framing = 12

// Tokens estimates what the message takes in a prompt.
func (m Message) Tokens() int {
	// Reasoning that is sent back counts too, though it is mostly encrypted and far longer than its tokens.
	n := framing + Tokens(m.Text) + len(m.Opaque)/4
	for _, call := range m.Calls {
		n += framing + Tokens(call.Name) + Tokens(call.Args)
	}
	return n
}

// Tokens estimates the whole prompt, with its functions or schema.
func (r Request) Tokens() int {
	n := 0
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	for _, f := range r.Functions {
		n += 2*framing + Tokens(f.Name) + Tokens(f.Description) + Tokens(f.shown())
	}
	if len(r.Functions) > 0 { // for structured mode's instruction and final_answer, or the server's own instruction
		n += Tokens(structuredPrompt) + Tokens(answerFunction.Description) + 4*framing
	}
	if r.Schema != nil {
		n += Tokens(schemaPrompt) + Tokens(string(encode(r.Schema)))
	}
	return n
}

func (r Reply) tokens() int {
	return Message{Text: r.Reasoning + r.Text, Calls: r.Calls}.Tokens() - framing
}
