// Package chattext words tasks for other people's chat apps, which render Markdown by rules that we do not control.
package chattext

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// marker ends the text of a decision, before its id. No other text leaves here with it.
const marker = "errand-decision:"

// Unmarked returns text that cannot pass for a decision.
func Unmarked(s string) string { return strings.ReplaceAll(s, marker, "errand-decision-quoted:") }

// DecisionIn returns the id of the decision that a message says it shows, or "".
func DecisionIn(message string) string {
	i := strings.LastIndex(message, marker)
	if i < 0 {
		return ""
	}
	id, _, _ := strings.Cut(message[i+len(marker):], "`")
	return id
}

// Same reports whether a message that an app sent back is the one that it was given. Apps trim, and some fold reasoning in.
func Same(returned, given string) bool {
	if _, rest, found := strings.Cut(returned, "</think>"); found && strings.HasPrefix(strings.TrimSpace(returned), "<think>") {
		returned = rest
	}
	return strings.Join(strings.Fields(returned), " ") == strings.Join(strings.Fields(given), " ")
}

// Verbatim puts text in a code block that it cannot close.
func Verbatim(s string) string {
	longest, run := 2, 0
	for _, c := range []byte(s) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + Unmarked(s) + "\n" + fence
}

// LiveOpen and LiveClose stand around the pieces that Live returns.
const LiveOpen, LiveClose = "```text\n", "\n```"

// Live makes a piece of streamed text harmless without seeing the rest: it can close no block, and open no tag or link.
func Live(piece string) string {
	return strings.Map(func(r rune) rune {
		if i := strings.IndexRune("`<[", r); i >= 0 {
			return [...]rune{'ˋ', '‹', '［'}[i]
		}
		return r
	}, piece)
}

// maxParsed bounds the parser's worst case.
const maxParsed = 512 << 10

var (
	// A tag needs an attribute to load anything, unless it is one of two.
	loadingTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<[a-z][a-z0-9-]*[\s/][^>]*=|<script|<style`) })
	// Apps draw some code blocks, and the drawing may load things.
	drawn   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)(```|~~~)\\s*(mermaid|vega|plantuml)") })
	address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)(https?://|\\bwww\\.)[^\\s<>\"`]+") })
	// A table's cell ends a code span, and so can bring an image out of one.
	markdown = sync.OnceValue(func() goldmark.Markdown {
		return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Linkify))
	})
)

// Answer returns an answer as it is, or in a code block if rendering it could send data away. exposed says that its author had read
// private or outside text: then every link must be vouched for, and nothing counts as harmless just because our parser calls it code.
func Answer(answer string, exposed bool, vouched func(url string) bool) string {
	if len(answer) <= maxParsed && !risky(answer, exposed, vouched) {
		return Unmarked(answer)
	}
	return "Shown as plain text, because it may hold an image, HTML or a link of unknown origin:\n\n" + Verbatim(answer)
}

func risky(answer string, exposed bool, vouched func(string) bool) (found bool) {
	loads := loadingTag().MatchString(answer)
	if exposed && (loads || strings.Contains(answer, "![") || drawn().MatchString(answer) || strays(answer, vouched)) {
		return true
	}
	source := []byte(answer)
	_ = ast.Walk(markdown().Parser().Parse(text.NewReader(source)), func(n ast.Node, _ bool) (ast.WalkStatus, error) { // the visitor does not fail
		switch n := n.(type) {
		case *ast.Image:
			found = true
		case *ast.RawHTML, *ast.HTMLBlock: // one tag can begin in one node and end in another
			found = loads
		case *ast.Link:
			found = exposed && !vouched(string(util.UnescapePunctuations(n.Destination)))
		case *ast.AutoLink:
			found = exposed && n.AutoLinkType == ast.AutoLinkURL && !vouched(string(n.URL(source)))
		}
		if found {
			return ast.WalkStop, nil
		}
		return ast.WalkContinue, nil
	})
	return found
}

// strays reports whether the text has an address that an app would make a link, and that nothing vouches for.
func strays(answer string, vouched func(string) bool) bool {
	for _, url := range address().FindAllString(strings.ReplaceAll(answer, "](", "] ("), -1) {
		for !vouched(url) {
			if !strings.ContainsAny(url[len(url)-1:], ".,;:!?')]*|") {
				return true
			}
			url = url[:len(url)-1]
		}
	}
	return false
}
