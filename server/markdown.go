package server

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// Text past maxMarkdown is shown as it is.
const maxMarkdown = 512 << 10

// vouchedKey holds, in a document's metadata, the test for which addresses may be live links.
const vouchedKey = "vouched"

var markdown = sync.OnceValue(func() goldmark.Markdown {
	table := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)) // the page allows no inline style
	return goldmark.New(
		goldmark.WithExtensions(table, extension.Strikethrough, extension.Linkify),
		goldmark.WithParserOptions(meters()...),
		goldmark.WithRendererOptions(goldmarkhtml.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(untrusted{}, 0))),
	)
})

var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy().AllowURLSchemes("http", "https").RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
	p.AllowElements("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "em", "strong", "del", "code", "pre", "blockquote",
		"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td")
	p.AllowAttrs("href").OnElements("a")
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	p.AllowAttrs("class").Matching(regexp.MustCompile(`^language-[\w+#-]+$`)).OnElements("code")
	return p
})

// renderMarkdown makes HTML of untrusted text. It has no images, and links only to addresses that are vouched for.
func renderMarkdown(source string, vouched func(url string) bool) string {
	var doc ast.Node
	data := []byte(source)
	if len(data) <= maxMarkdown {
		doc = parseMetered(markdown().Parser(), data)
	}
	if doc == nil {
		return "<pre>" + html.EscapeString(source) + "</pre>"
	}
	var out bytes.Buffer
	doc.OwnerDocument().AddMeta(vouchedKey, vouched)
	_ = markdown().Renderer().Render(&out, data, doc) // a buffer does not fail
	return sanitiser().SanitizeReader(&out).String()
}

// untrusted shows as text what would otherwise be dropped, loaded or followed.
type untrusted struct{}

func (untrusted) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	on := func(kind ast.NodeKind, render func(source []byte, n ast.Node, entering bool) string) {
		r.Register(kind, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			_, err := w.WriteString(render(source, n, entering))
			return ast.WalkContinue, err
		})
	}
	on(ast.KindRawHTML, func(source []byte, n ast.Node, entering bool) string {
		if !entering {
			return ""
		}
		return html.EscapeString(string(n.(*ast.RawHTML).Segments.Value(source)))
	})
	on(ast.KindHTMLBlock, func(source []byte, n ast.Node, entering bool) string {
		if entering {
			return "<p>" + html.EscapeString(string(n.Lines().Value(source)))
		}
		if block := n.(*ast.HTMLBlock); block.HasClosure() {
			return html.EscapeString(string(block.ClosureLine.Value(source))) + "</p>"
		}
		return "</p>"
	})
	on(ast.KindLink, func(_ []byte, n ast.Node, entering bool) string {
		return linkEdge(n, n.(*ast.Link).Destination, entering)
	})
	on(ast.KindImage, func(_ []byte, n ast.Node, entering bool) string {
		return linkEdge(n, n.(*ast.Image).Destination, entering)
	})
	on(ast.KindAutoLink, func(source []byte, n ast.Node, entering bool) string {
		if !entering {
			return ""
		}
		link := n.(*ast.AutoLink)
		label := html.EscapeString(string(link.Label(source)))
		if url := string(link.URL(source)); live(n, url) {
			return fmt.Sprintf(`<a href="%s">%s</a>`, html.EscapeString(url), label)
		}
		return label
	})
}

func live(n ast.Node, url string) bool {
	return n.OwnerDocument().Meta()[vouchedKey].(func(string) bool)(url)
}

// linkEdge is what stands before or after a link's words. One that is not live shows its address.
func linkEdge(n ast.Node, destination []byte, entering bool) string {
	url := string(util.UnescapePunctuations(destination))
	switch isLive := live(n, url); {
	case isLive && entering:
		return `<a href="` + html.EscapeString(url) + `">`
	case isLive:
		return "</a>"
	case entering:
		return ""
	}
	return " (" + html.EscapeString(url) + ")"
}
