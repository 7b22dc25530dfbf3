package web

import (
	"fmt"
	"strings"
	"testing"
)

func TestReadDuckDuckGo(t *testing.T) {
	for body, want := range map[string]string{
		`<div class="result result--ad"><a class="result__a" href="https://ad.org">Ad</a></div>
		<div class="result web-result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.org%2F%3Fb%3D1&amp;rut=0">A</a></h2>
		<a class="result__snippet">An <b>answer</b></a></div>`: "[{A https://a.org/?b=1 An answer}] <nil>",
		`<div class="no-results">No results.</div>`: "[] <nil>",
		`<form id="challenge-form"></form>`:         "[] DuckDuckGo refused",
	} {
		if got := fmt.Sprint(readDuckDuckGo([]byte(body))); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
