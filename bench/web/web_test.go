// Package web measures how long pages take to become Markdown, at two sizes, to show how the cost grows.
package web

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"errand/internal/testenv"
	"errand/tools/web/page"
)

func BenchmarkPage(b *testing.B) {
	article, err := os.ReadFile(testenv.Data(b, "pages/wikipedia-mozilla.html"))
	if err != nil {
		b.Fatal(err)
	}
	for _, shape := range []struct{ name, start, unit string }{
		{"wikipedia", "", string(article)},
		{"prose", "", "<p>" + strings.Repeat("A sentence, with a comma in it. ", 10) + "</p>"},
		{"table", "<table>", `<tr><td><a href="/item">An item in a table</a><td>12.50<td>in stock until Monday`},
		{"list", "<ol>", `<li><a href="/item">An item in a list</a> and its price`},
		{"lines", "<p>", "<span>A line of a log, as</span> it <code>is</code> shown<br>"},
		{"one line", "<p>", `[ an open bracket <!-- a comment --><img alt="a picture"> and some more words`},
		{"nested", strings.Repeat(`<div class="sidebar">`, 400), "<p>" + strings.Repeat("A sentence, with a comma in it. ", 10) + "</p>"},
	} {
		for _, megabytes := range []int{1, 10} {
			body := []byte(shape.start + strings.Repeat(shape.unit, megabytes<<20/len(shape.unit)))
			b.Run(fmt.Sprintf("%s/%dMB", shape.name, megabytes), func(b *testing.B) {
				source := page.Source{URL: &url.URL{Scheme: "https", Host: "a.org"}, ContentType: "text/html", Body: body, Limit: 32 << 20}
				b.ReportAllocs()
				for b.Loop() {
					if p, err := page.Read(b.Context(), source); err != nil || len(p.Text) < len(body)/20 {
						b.Fatalf("%d bytes of text, %v", len(p.Text), err)
					}
				}
			})
		}
	}
}
