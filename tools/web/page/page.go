// Package page turns what a web server sent into text that a person or a model can read.
package page

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html/charset"

	"errand/tools/pdftext"
)

// Page is the readable form of a reply.
type Page struct {
	Title string `json:"title"`
	Text  string `json:"text" jsonschema:"Markdown"`
	Links []Link `json:"links"`
	JSON  any    `json:"json,omitempty" jsonschema:"the value, if the reply is JSON"`
}

// Link is an absolute http or https address on a page.
type Link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

// Source is a reply.
type Source struct {
	URL         *url.URL
	ContentType string
	Body        []byte
	// Whole keeps all of an HTML page, where otherwise only its main content is kept.
	Whole bool
	// Limit bounds the text, in bytes.
	Limit int64
}

// Read converts HTML, a feed or a PDF. Any other text stays as it is.
func Read(ctx context.Context, s Source) (Page, error) {
	if pdftext.Is(s.Body) {
		text, err := pdftext.Text(ctx, s.Body, s.Limit)
		return Page{Text: text, Links: []Link{}}, err
	}
	text, ok := Text(s.Body, s.ContentType)
	media := mediaType(s.Body, s.ContentType)
	if !ok {
		return Page{}, fmt.Errorf("it is %s, not a page, text or PDF", media)
	}
	if value := JSON(text); value != nil {
		return Page{Text: text, Links: []Link{}, JSON: value}, nil
	}
	if p, ok := readFeed(text, s.URL); ok {
		return p, nil
	}
	if strings.Contains(media, "html") {
		return readHTML(ctx, text, s)
	}
	return Page{Text: text, Links: []Link{}}, nil
}

func mediaType(body []byte, contentType string) string {
	media, _, _ := strings.Cut(cmp.Or(contentType, http.DetectContentType(body)), ";")
	return strings.ToLower(strings.TrimSpace(media))
}

var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:<meta\s[^>]*charset|^\s*<\?xml\s[^>]*encoding)\s*=\s*["']?([\w-]+)`)
})

// Text decodes a reply in the charset that it declares, or as UTF-8. It reports false for what is not text.
func Text(body []byte, contentType string) (string, bool) {
	_, params, _ := mime.ParseMediaType(contentType)
	label := params["charset"]
	// The decoder reads neither an XML declaration nor a meta tag past the first kilobyte.
	if media := mediaType(body, contentType); label == "" && strings.HasSuffix(media, "ml") {
		if found := declaration().FindSubmatch(body[:min(len(body), 64<<10)]); found != nil {
			label = string(found[1])
		}
	}
	decoded, err := charset.NewReader(bytes.NewReader(body), "text/plain; charset="+cmp.Or(label, "utf-8"))
	if err != nil {
		return "", len(body) == 0
	}
	text, err := io.ReadAll(decoded)
	if err != nil || bytes.IndexByte(text[:min(len(text), 512)], 0) >= 0 {
		return "", false
	}
	return strings.TrimPrefix(string(text), "\ufeff"), true
}

// JSON returns text as a JSON value with its numbers intact, or nil. Servers often mislabel JSON, so no label is asked for.
func JSON(text string) any {
	if raw := json.RawMessage(text); json.Valid(raw) {
		return raw
	}
	return nil
}

// Line collapses white space.
func Line(text string) string { return strings.Join(strings.Fields(text), " ") }
