package server

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

const knownURL = "https://known.example/a?b=1&c=2"

func known(url string) bool { return url == knownURL }

var hostileMarkdown = map[string]string{
	"**bold** and ~~gone~~":                   "<p><strong>bold</strong> and <del>gone</del></p>",
	"a\n- b\n  1. c\n> d":                     "<p>a</p>\n<ul>\n<li>b\n<ol>\n<li>c</li>\n</ol>\n</li>\n</ul>\n<blockquote>\n<p>d</p>\n</blockquote>",
	"[a](" + knownURL + ")":                   `<p><a href="https://known.example/a?b=1&amp;c=2" rel="noreferrer noopener" target="_blank">a</a></p>`,
	"![a](" + knownURL + ")":                  `<p><a href="https://known.example/a?b=1&amp;c=2" rel="noreferrer noopener" target="_blank">a</a></p>`,
	"[a](" + knownURL + "#secret)":            "<p>a (https://known.example/a?b=1&amp;c=2#secret)</p>",
	"![a][r]\n\n[r]: https://evil.example/x":  "<p>a (https://evil.example/x)</p>",
	"<https://evil.example> www.evil.example": "<p>https://evil.example www.evil.example</p>",
	"a@evil.example":                          "<p>a@evil.example</p>",
	"[a](javascript:alert(1))":                "<p>a (javascript:alert(1))</p>",
	`[a](<"><img src=x>)`:                     "<p>[a](&lt;&#34;&gt;&lt;img src=x&gt;)</p>",
	"<script>alert(1)</script>":               "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
	`a <a href="` + knownURL + `">b</a>`:      "<p>a &lt;a href=&#34;https://known.example/a?b=1&amp;c=2&#34;&gt;b&lt;/a&gt;</p>",
	"<!-- hidden\n-->":                        "<p>&lt;!-- hidden\n--&gt;</p>",
	"&lt;img src=x&gt;":                       "<p>&lt;img src=x&gt;</p>",
	"```\"onload=alert(1)\n</code><b>\n```":   "<pre><code>&lt;/code&gt;&lt;b&gt;\n</code></pre>",
}

func TestMarkdownShowsHostileTextAsText(t *testing.T) {
	for source, want := range hostileMarkdown {
		if got := strings.TrimSpace(renderMarkdown(source, known)); got != want {
			t.Errorf("%q\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestCostlyMarkdownIsShownAsItIs(t *testing.T) {
	const n = 100_000
	r := strings.Repeat
	for name, source := range map[string]string{
		"too long":           r("a", maxMarkdown+1),
		"nested quotes":      r(">", n),
		"nested lists":       r("- ", n) + "a" + r("\n", n),
		"open links":         r("[a](", n),
		"nested images":      r("![", n/2) + r("](a)", n/2),
		"mismatched marks":   r("*a_ ", n),
		"open comments":      "a " + r("<!--", n),
		"a sparse table":     r("|a", 5000) + "\n" + r("|-", 5000) + "\n" + r("a\n", 5000),
		"escaped pipes":      r("a|b\n-|-\n`\\|`|b\n\n", n/5),
		"a repeated address": "[a]: " + r("x", n) + "\n\n" + r("[a]\n\n", n/2),
		"definitions":        r("[a]: b\n", n/2),
	} {
		if got := renderMarkdown(source, known); got != "<pre>"+html.EscapeString(source)+"</pre>" {
			t.Errorf("%s: got %d bytes: %.60q", name, len(got), got)
		}
	}
}

func TestLongOrdinaryMarkdownIsRendered(t *testing.T) {
	row := "| **Name** | [site](" + knownURL + ") | `code` | 4.5 |\n"
	source := "|a|b|c|d|\n|-|-|-|-|\n" + strings.Repeat(row, 2000) + strings.Repeat("\nSome *text*.\n- a_b\n  - [c]\n", 5000)
	if got := renderMarkdown(source, known); strings.Count(got, "<a href") != 2000 || strings.Count(got, "<em>") != 5000 {
		t.Errorf("got %.200q", got)
	}
}

func FuzzMarkdownLoadsAndRunsNothing(f *testing.F) {
	for source := range hostileMarkdown {
		f.Add(source)
	}
	const harmless = " p br hr h1 h2 h3 h4 h5 h6 em strong del code pre blockquote ul ol li table thead tbody tr th td a "
	f.Fuzz(func(t *testing.T, source string) {
		out := renderMarkdown(source, known)
		for z := html.NewTokenizer(strings.NewReader(out)); z.Next() != html.ErrorToken; {
			token := z.Token()
			if token.Type != html.TextToken && !strings.Contains(harmless, " "+token.Data+" ") {
				t.Fatalf("%q gives %q", source, out)
			}
			for _, a := range token.Attr {
				if !strings.Contains(" href rel target start align class ", " "+a.Key+" ") || a.Key == "href" && !known(a.Val) {
					t.Fatalf("%q gives %q", source, out)
				}
			}
		}
	})
}
