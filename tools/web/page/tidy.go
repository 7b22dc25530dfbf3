package page

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxIndent bounds nested lists and quotes: every level lengthens every line inside it.
const maxIndent = 10

// tidy removes what a reader does not see, and puts each image's description in its place.
func tidy(parent *html.Node, indent int) {
	for n := range parent.ChildNodes() {
		if n.Type == html.TextNode {
			continue
		}
		if n.Type != html.ElementNode || unseen(n) {
			blank(n)
			continue
		}
		inner := indent
		switch n.DataAtom {
		case atom.Img:
			alt := Line(attribute(n, "alt"))
			if blank(n); alt != "" {
				n.AppendChild(&html.Node{Type: html.TextNode, Data: " " + alt + " "})
			}
		case atom.Ul, atom.Ol, atom.Blockquote:
			if inner++; inner > maxIndent {
				n.Data, n.DataAtom = "div", atom.Div
			}
		case atom.B, atom.Strong, atom.I, atom.Em:
			// Emphasis tells a model little, and its marks break up phrases that a plan looks for.
			n.Data, n.DataAtom = "span", atom.Span
		}
		tidy(n, inner)
	}
}

// blank makes a node an empty span. Were it removed, the converter would join the texts on either side, in quadratic time.
func blank(n *html.Node) {
	*n = html.Node{Type: html.ElementNode, Data: "span", DataAtom: atom.Span, Parent: n.Parent, PrevSibling: n.PrevSibling, NextSibling: n.NextSibling}
}

func unseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Html, atom.Body: // often hidden until a script has run
		return false
	case atom.Script:
		return attribute(n, "type") != "application/ld+json" // it holds the article's title
	case atom.Style, atom.Svg, atom.Template, atom.Iframe, atom.Noscript, atom.Datalist, atom.Input, atom.Textarea, atom.Link:
		return true
	}
	hidden, set := dom.GetAttribute(n, "hidden")
	return set && hidden != "until-found" || strings.Contains(strings.ReplaceAll(attribute(n, "style"), " ", ""), "display:none")
}

// dropFurniture removes the menus that surround a page's content, unless they are all that it has.
func dropFurniture(doc *html.Node) {
	var furniture []*html.Node
	var walk func(parent *html.Node)
	walk = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			if n.DataAtom == atom.Nav || slices.Contains([]string{"navigation", "search"}, attribute(n, "role")) {
				furniture = append(furniture, n)
			} else {
				walk(n)
			}
		}
	}
	walk(doc)
	rest := weight(doc)
	for _, n := range furniture {
		rest -= weight(n)
	}
	if rest > 0 {
		for _, n := range furniture {
			blank(n)
		}
	}
}

// weight counts the visible bytes of text in a node.
func weight(n *html.Node) (total int) {
	if n.Type == html.TextNode {
		for word := range strings.FieldsSeq(n.Data) {
			total += len(word)
		}
	} else if n.DataAtom != atom.Head && n.DataAtom != atom.Script {
		for child := range n.ChildNodes() {
			total += weight(child)
		}
	}
	return total
}

// burden estimates Readability's work, which reads each node again for each of its ancestors.
func burden(n *html.Node, depth int) int {
	total := depth * (len(n.Data) + 30)
	for child := range n.ChildNodes() {
		total += burden(child, depth+1)
	}
	return total
}

// core is the weight of a node without what calls itself a margin. A wrapper of half the page is none, whatever its name.
func core(n *html.Node, page int) (total int) {
	if n.Type == html.TextNode || n.DataAtom == atom.Head || n.DataAtom == atom.Script {
		return weight(n)
	}
	names := n.Data + " " + attribute(n, "id") + " " + attribute(n, "class")
	margin := func(word string) bool { return strings.Contains(names, word) }
	if slices.ContainsFunc([]string{"header", "footer", "aside", "sidebar", "related"}, margin) && weight(n) < page/2 {
		return 0
	}
	for child := range n.ChildNodes() {
		total += core(child, page)
	}
	return total
}

// keepsTables reports whether an article has all of a page's tables of data. Prices and hours often stand beside the prose.
func keepsTables(article, doc *html.Node) bool {
	count := func(root *html.Node) int {
		return len(dom.FindAllNodes(root, func(n *html.Node) bool { return n.DataAtom == atom.Table && grid(n) != nil }))
	}
	return count(article) >= count(doc)
}
