package page

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxTags bounds the memory of a parsed page.
	maxTags = 1_000_000
	// A page with more tags than largeTags waits its turn, and no article is looked for in it.
	largeTags = 60_000
	// maxBurden bounds the search for an article, which cannot be interrupted.
	maxBurden = 50_000_000
	// articleShare is how much of a page's content an article must hold to stand for it.
	// Of a list or a landing page, Readability keeps one corner.
	articleShare = 0.7
)

// large is held while a large page is in memory.
var large = make(chan struct{}, 1)

func readHTML(ctx context.Context, text string, s Source) (Page, error) {
	tags := strings.Count(text, "<")
	if tags > maxTags {
		return Page{}, fmt.Errorf("it has more than %d HTML tags", maxTags)
	}
	if tags > largeTags {
		select {
		case large <- struct{}{}:
			defer func() { <-large }()
		case <-ctx.Done():
			return Page{}, ctx.Err()
		}
	}
	doc, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return Page{}, err
	}
	p := Page{Title: Line(textOf(find(doc, "title")))}
	if address, err := s.URL.Parse(attribute(find(doc, "base"), "href")); err == nil {
		s.URL = address
	}
	tidy(doc, 0)
	p.Links = links(doc, s.URL, s.Limit)
	content := doc
	if !s.Whole {
		var article readability.Article
		if tags <= largeTags && burden(doc, 0) <= maxBurden {
			parser := readability.NewParser()
			article, _ = parser.ParseDocument(doc, nil) // without an article, the page stands
		}
		p.Title = cmp.Or(Line(article.Title()), p.Title)
		dropFurniture(doc)
		if article.Node != nil && float64(weight(article.Node)) >= articleShare*float64(core(doc, weight(doc))) && keepsTables(article.Node, doc) {
			content = article.Node
		}
	}
	if p.Text, err = markdown(ctx, content); err == nil && int64(len(p.Text)) > s.Limit {
		err = fmt.Errorf("its text is over the size limit of %d bytes", s.Limit)
	}
	return p, err
}

func markdown(ctx context.Context, n *html.Node) (string, error) {
	for _, data := range dom.FindAllNodes(n, func(n *html.Node) bool { return n.DataAtom == atom.Meta || n.DataAtom == atom.Script }) {
		blank(data) // tidy left them for Readability
	}
	// Escapes would litter the text, and take quadratic time in a long line.
	conv := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), strikethrough.NewStrikethroughPlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false), commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
	))
	conv.Register.Renderer(func(c converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
		if ctx.Err() != nil || n.Data == "table" && renderTable(c, w, n) {
			return converter.RenderSuccess
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	// These are met on their own only in a table that lays out a page.
	for _, name := range []string{"tr", "td", "th"} {
		conv.Register.TagType(name, converter.TagTypeBlock, converter.PriorityEarly)
	}
	text, err := conv.ConvertNode(n)
	return string(text), cmp.Or(err, ctx.Err())
}

func find(root *html.Node, name string) *html.Node {
	return dom.FindFirstNode(root, func(n *html.Node) bool { return n.Type == html.ElementNode && n.Data == name && n.Namespace == "" })
}

func attribute(n *html.Node, key string) string {
	if n == nil {
		return ""
	}
	return dom.GetAttributeOr(n, key, "")
}

func textOf(n *html.Node) string {
	if n == nil {
		return ""
	}
	return dom.CollectText(n)
}

// Plain is the text of a piece of HTML, on one line.
func Plain(markup string) string {
	doc, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		return Line(markup)
	}
	tidy(doc, 0)
	for n := range doc.Descendants() {
		if n.Type == html.ElementNode && (n.Data == "br" || dom.NameIsBlockNode(n.Data)) {
			n.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
	}
	return Line(textOf(doc))
}
