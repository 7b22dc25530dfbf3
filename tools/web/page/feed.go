package page

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
)

// entry is a feed or one of its items, in RSS 1.0, RSS 2.0 or Atom. Extensions reuse these
// names (media:title, atom:link), so each field is a list, and the first with text counts.
type entry struct {
	Title []markup `xml:"title"`
	Links []struct {
		Href string `xml:"href,attr"`
		Rel  string `xml:"rel,attr"`
		Text string `xml:",chardata"`
	} `xml:"link"`
	PubDate     string   `xml:"pubDate"`
	Date        string   `xml:"date"`
	Published   string   `xml:"published"`
	Updated     string   `xml:"updated"`
	Description []markup `xml:"description"`
	Summary     []markup `xml:"summary"`
	Content     []markup `xml:"content"`
	Encoded     []markup `xml:"encoded"`

	Channel *entry  `xml:"channel"`
	Items   []entry `xml:"item"`
	Entries []entry `xml:"entry"`
}

type markup struct {
	Type  string `xml:"type,attr"`
	Text  string `xml:",chardata"`
	Inner string `xml:",innerxml"`
}

func first(lists ...[]markup) string {
	for _, m := range slices.Concat(lists...) {
		if m.Type == "xhtml" {
			m.Text = m.Inner
		}
		if text := Plain(m.Text); text != "" {
			return text
		}
	}
	return ""
}

func (e entry) link(from *url.URL) string {
	for _, l := range e.Links {
		href := strings.TrimSpace(cmp.Or(l.Href, l.Text))
		if to, err := from.Parse(href); err == nil && href != "" && strings.HasPrefix(to.Scheme, "http") && (l.Rel == "" || l.Rel == "alternate") {
			return to.String()
		}
	}
	return ""
}

// readFeed reports false for anything but a whole feed.
func readFeed(text string, from *url.URL) (Page, bool) {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return Page{}, false
	}
	d := xml.NewDecoder(strings.NewReader(text))
	d.Strict, d.Entity = false, xml.HTMLEntity
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var root xml.StartElement
	for found := false; !found; {
		token, err := d.Token()
		if err != nil {
			return Page{}, false
		}
		root, found = token.(xml.StartElement)
	}
	var feed entry
	if !slices.Contains([]string{"rss", "feed", "RDF"}, root.Name.Local) || d.DecodeElement(&feed, &root) != nil {
		return Page{}, false
	}
	channel := cmp.Or(feed.Channel, &entry{})
	entries := slices.Concat(channel.Items, feed.Items, feed.Entries)
	p := Page{Title: first(channel.Title, feed.Title), Links: []Link{}}
	brackets := strings.NewReplacer("[", `\[`, "]", `\]`)
	var parts []string
	for _, e := range entries {
		title := first(e.Title)
		if link := e.link(from); link != "" {
			p.Links = append(p.Links, Link{Text: title, URL: link})
			title = fmt.Sprintf("[%s](%s)", brackets.Replace(title), link)
		}
		parts = append(parts, "## "+title, Line(cmp.Or(e.PubDate, e.Published, e.Date, e.Updated)), first(e.Description, e.Summary, e.Content, e.Encoded))
	}
	p.Text = strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
	return p, len(entries) > 0
}
