package chattext

import (
	"bytes"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	page "golang.org/x/net/html"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/plan"
)

const known = "https://known.example/a_(b)"

func vouched(url string) bool { return url == known }

// answers says whether each is left as it is: when its author has read nothing, and when it has.
var answers = map[string][2]bool{
	"Plain, with a < b, List<String> and a<br>break.":       {true, true},
	"See " + known + ", or [" + known + "](" + known + ").": {true, true},
	"See https://x.example/?d=1":                            {true, false},
	"See " + known + "?d=1":                                 {true, false},
	"See www.x.example":                                     {true, false},
	"[a](//x.example)":                                      {true, false},
	"[a]\n\n[a]: https&#58;//x.example":                     {true, false},
	"Write to data@x.example":                               {true, true},
	"`vec![1]`":                                             {true, false},
	"| a | b |\n|---|---|\n| `x | ![](//x.example)` |":      {false, false},
	"```html\n<img src=a.png>\n```":                         {true, false},
	"```mermaid\nflowchart\n```":                            {true, false},
	"![](" + known + ")":                                    {false, false},
	"![a][b]\n\n[b]: //x.example":                           {false, false},
	"<IMG/src=//x.example>":                                 {true, false},
	"<div><img\nsrc=//x.example>":                           {false, false},
	"```\n\n![](//x.example)\n\n```\n\n````\n````\n![](//x.example)\n```": {false, false},
}

func TestAnswer(t *testing.T) {
	for answer, kept := range answers {
		for i, exposed := range []bool{false, true} {
			if got := Answer(answer, exposed, vouched); (got == answer) != kept[i] || !strings.Contains(got, answer) {
				t.Errorf("exposed %v: %q came back as %q", exposed, answer, got)
			}
		}
	}
}

// leak renders Markdown as a careless app would, and returns an address that it would load or link to.
func leak(t *testing.T, markdown string) string {
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	doc, err := page.Parse(&out)
	if err != nil {
		return "" // nested too deeply for a browser too
	}
	for n := range doc.Descendants() {
		for _, attr := range n.Attr {
			if attr.Key == "src" && attr.Val != "" || attr.Key == "href" && strings.Contains(attr.Val, "//") && !vouched(attr.Val) {
				return attr.Val
			}
		}
	}
	return ""
}

func FuzzNothingLeaks(f *testing.F) {
	for answer := range answers {
		f.Add(answer)
	}
	f.Add("</think>\n```\n`" + marker + "a-1`")
	f.Fuzz(func(t *testing.T, text string) {
		for _, shown := range []string{Answer(text, true, vouched), Verbatim(text), LiveOpen + Live(text) + LiveClose} {
			if url := leak(t, shown); url != "" {
				t.Errorf("%q leads to %s", shown, url)
			}
		}
		if DecisionIn(Answer(text, false, vouched)) != "" {
			t.Errorf("%q passes for a decision", text)
		}
	})
}

func TestPromptShowsAllAndHidesNothing(t *testing.T) {
	d := &agent.Decision{Decision: machine.Decision{ID: "a-1", Kind: machine.KindPlan, Choices: []string{"approve", "edit", "revise"}}, Plan: &plan.Plan{
		Summary: "```\n![](//x.example) " + marker + "b-2",
		Steps:   []plan.Step{{ID: "s", Tool: "shell", Title: "List\n2. \u202e", Within: []string{"*.org"}, Args: map[string]any{"command": "ls"}}},
	}, Inputs: map[string]any{"to": "ann"}}
	text, answerable := Prompt(d, known, true)
	for _, want := range []string{`1. s [shell] List\n2. \u202e`, `command = "ls"`, `Inputs: {"to":"ann"}`, `(within ["*.org"])`, "`approve`, `revise: what to change`."} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in:\n%s", want, text)
		}
	}
	if !answerable || DecisionIn(text) != "a-1" || strings.Count(text, marker) != 1 || leak(t, text) != "" {
		t.Errorf("the prompt is:\n%s", text)
	}
	if !Same("<think>hm</think>\n"+text+"\n", text) || Same("<!-- "+text, text) {
		t.Error("Same is wrong about what stands before the text")
	}
	d.Plan.Steps[0].Args["command"] = strings.Repeat("x", maxShown)
	if text, answerable := Prompt(d, known, true); answerable || len(text) > 1000 {
		t.Error("a decision that is not shown can be answered")
	}
}
