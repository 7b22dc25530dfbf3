package page_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"errand/tools/web/page"
)

func read(ctx context.Context, contentType, body string) (page.Page, error) {
	from := &url.URL{Scheme: "https", Host: "a.org", Path: "/dir/page"}
	return page.Read(ctx, page.Source{URL: from, ContentType: contentType, Body: []byte(body), Limit: 1 << 20})
}

func TestText(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for name, c := range map[string]struct{ contentType, body, want string }{
		"charset in the header": {"text/html; charset=Shift_JIS", "<meta charset=utf-8><p>\x93\xfa\x96\x7b", "日本"},
		"charset in a late tag": {"text/html", padding + `<meta http-equiv="Content-Type" content="text/html; charset=koi8-r"><p>` + "\xc4\xc1", "да"},
		"no charset":            {"text/html", padding + "<p>café", "café"},
		"UTF-16":                {"text/plain", "\xff\xfeh\x00\xe9\x00", "hé"},
		"plain text":            {"text/plain", "\ufeff<b>a</b> *\n", "<b>a</b> *\n"},
		"no label":              {"", "<!doctype html><h3>Hi</h3>", "### Hi"},
		"empty":                 {"text/html", "", ""},
		"unseen":                {"text/html", `<p hidden>a<p style="display: none">b<p>c<img alt=star src=//b.org/i><script>d</script>`, "c star"},
		"a link in a sentence":  {"text/html", `<p>Since the <a href=/a>first <b>day</b></a> of spring, the river has risen by a metre.`, "Since the first day of spring, the river has risen by a metre."},
		"only a menu":           {"text/html", `<nav>Home</nav>`, "Home"},
		"links":                 {"text/html", `<base href=/b/><a href="c?d">C</a> <a href="javascript:x()">J</a> <a href="#top">T</a>`, "[C](https://a.org/b/c?d) J T"},
		"spans and lists in cells": {"text/html",
			`<table><tr><th>A<th>B<th>C<tr><td rowspan=2>a<td>b|<td rowspan=9>c<tr><td><ul><li>d<li>e</ul><tr><td colspan=2>f</table>`,
			"| A | B | C |\n|---|---|---|\n| a | b\\| | c |\n| a | - d - e | c |\n| f |  | c |"},
		"what is not a cell":  {"text/html", `<table><tr><!-- c --><th>A<th hidden>x<th>B<tr><td>[1]<td>a_b*</table>`, "| A | B |\n|---|---|\n| [1] | a_b* |"},
		"lists with comments": {"text/html", `<ol><!-- c --><li>a<li hidden>x<li>b</ol>`, "1. a\n2. b"},
		"huge spans":          {"text/html", `<table><tr><td colspan=999999999 rowspan=999999999>a<tr><td>b</table>`, "a\n\nb"},
		"layout table":        {"text/html", `<table role=presentation><tr><td>a<td>b<tr><td>c</table>`, "a\n\nb\n\nc"},
		"RSS": {"application/rss+xml",
			`<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><title>F</title><item><title>Caf` + "\xe9" + `</title><media:title/><link>/1</link>
			<pubDate>1 May</pubDate><description>&lt;p>a&nbsp;b&lt;/p>&lt;p>c</description></item></channel></rss>`,
			"## [Café](https://a.org/1)\n\n1 May\n\na b c"},
		"Atom": {"text/xml",
			`<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>T</title><link rel="edit" href="/e"/><link href="/1"/>
			<content type="xhtml"><div>a <b>b</b></div></content></entry></feed>`,
			"## [T](https://a.org/1)\n\na b"},
		"other XML": {"application/xml", "<a><b>1</b></a>", "<a><b>1</b></a>"},
	} {
		if p, err := read(t.Context(), c.contentType, c.body); err != nil || p.Text != c.want {
			t.Errorf("%s: %q, %v; want %q", name, p.Text, err, c.want)
		}
	}
}

func TestJSONKeepsItsNumbers(t *testing.T) {
	p, _ := read(t.Context(), "text/html", "\ufeff[9007199254740993]")
	if got, _ := json.Marshal(p.JSON); string(got) != "[9007199254740993]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for want, c := range map[string][2]string{
		"image/png":      {"image/png", "\x89PNG\r\n\x1a\n\x00\x00"},
		"1000000 HTML":   {"text/html", strings.Repeat("<p>", 1_000_001)},
		"the size limit": {"text/html", strings.Repeat("a ", 1<<20)},
	} {
		if _, err := read(t.Context(), c[0], c[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestAnArticleLosesItsSurroundingsAndAListKeepsAll(t *testing.T) {
	prose := "<article>" + strings.Repeat("<p>"+strings.Repeat("A sentence of the story, with a comma. ", 8), 5) + "</article>"
	var cards strings.Builder
	for i := range 60 {
		fmt.Fprintf(&cards, `<div class="promo"><a href="/r/%d">Restaurant number %d</a></div>`, i, i)
	}
	for _, c := range []struct{ rest, has, lacks string }{
		{`<div class="sidebar"><a href="/ad">Buy now</a></div>`, "A sentence", "Buy now"},
		{`<div class="sidebar"><table><tr><td>Mon<td>9-17<tr><td>Tue<td>closed</table></div>`, "| Tue | closed |", "Home"},
		{cards.String(), "[Restaurant number 59](https://a.org/r/59)", "Home"},
	} {
		p, err := read(t.Context(), "text/html", `<nav><a href="/">Home</a></nav>`+prose+c.rest)
		if err != nil || !strings.Contains(p.Text, c.has) || strings.Contains(p.Text, c.lacks) || p.Links[0] != (page.Link{Text: "Home", URL: "https://a.org/"}) {
			t.Errorf("want %q without %q: %+v, %v", c.has, c.lacks, p, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`<table><caption>c</caption><tr><th rowspan=2>a<td colspan=2><a href=/b>b</a><tr><td><ul><li>c</table>`)
	f.Add(`<rss><channel><item><title>a</title><link>/b</link></item></channel></rss>`)
	f.Fuzz(func(t *testing.T, body string) {
		if strings.HasPrefix(body, "%PDF-") {
			return
		}
		p, _ := read(t.Context(), "text/html", body)
		for _, link := range p.Links {
			if !strings.HasPrefix(link.URL, "http") {
				t.Errorf("link to %q", link.URL)
			}
		}
	})
}
