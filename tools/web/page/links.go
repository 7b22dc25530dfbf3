package page

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// sentence is how many bytes of text around a link make it part of a sentence.
const sentence = 40

// links makes every link absolute and lists each once. It unlinks those that lead nowhere else.
func links(doc *html.Node, from *url.URL, budget int64) []Link {
	list, index := []Link{}, map[string]int{}
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode || n.Data != "a" {
			continue
		}
		href := strings.TrimSpace(attribute(n, "href"))
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "href" || a.Key == "title" })
		if href == "" || href[0] == '#' || budget < 0 {
			continue
		}
		to, err := from.Parse(href)
		if err != nil || !slices.Contains([]string{"http", "https", "mailto", "tel"}, to.Scheme) {
			continue
		}
		link := Link{Text: Line(textOf(n)), URL: to.String()}
		budget -= int64(len(link.URL)) // a long base address is repeated in every link
		if !inSentence(n) {
			n.Attr = append(n.Attr, html.Attribute{Key: "href", Val: link.URL})
		}
		if i, seen := index[link.URL]; seen {
			list[i].Text = cmp.Or(list[i].Text, link.Text)
		} else if to.Host != "" {
			index[link.URL], list = len(list), append(list, link)
		}
	}
	return list
}

// inSentence reports whether a link stands in running prose. There only its words are kept, so that
// the sentence can be searched and quoted. A link that is an entry of its own keeps its address.
func inSentence(link *html.Node) bool {
	size := func(n *html.Node) int {
		if n == nil || n.Type != html.TextNode {
			return 0
		}
		return weight(n)
	}
	before := size(link.PrevSibling)
	return before > 0 && before+size(link.NextSibling) >= sentence
}
