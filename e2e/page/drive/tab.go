package drive

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

//go:embed user.js
var user string

var patience = flag.Duration("patience", 90*time.Second, "how long to wait for anything on the page")

// Tab is one tab. An uncaught exception in it, or a breach of its security policy, fails the test.
type Tab struct {
	// Context is for chromedp.
	Context context.Context
	t       testing.TB
}

func (p *Tab) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Do runs chromedp's actions.
func (p *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.must(chromedp.Do(p.Context, actions...))
}

func evaluate[T any](p *Tab, script string) (T, error) {
	ctx, cancel := context.WithTimeout(p.Context, *patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise, func(e *runtime.EvaluateParams) { e.UserGesture = new(true) }))
}

// Eval returns the value of a script, once it has settled.
func Eval[T any](p *Tab, script string) T {
	p.t.Helper()
	value, err := evaluate[T](p, script)
	p.must(err)
	return value
}

// until repeats a script until it returns "". An error counts as not yet, since the page may be loading.
func (p *Tab) until(what, script string) {
	p.t.Helper()
	for deadline, tick := time.Now().Add(*patience), time.Tick(50*time.Millisecond); ; <-tick {
		obstacle, err := evaluate[string](p, script)
		if err == nil && obstacle == "" {
			return
		}
		if time.Now().After(deadline) {
			text, _ := evaluate[string](p, "document.body.innerText")
			p.t.Fatalf("%s: %s (%v). The page reads:\n%.4000s", what, obstacle, err, text)
		}
	}
}

func (p *Tab) act(verb string, args ...string) {
	p.t.Helper()
	list, _ := json.Marshal(args) // text always marshals
	p.until(verb+string(list), fmt.Sprintf("%s.%s(...%s)", strings.TrimRight(user, ";\n"), verb, list))
}

func (p *Tab) each(verb string, texts []string) {
	p.t.Helper()
	for _, text := range texts {
		p.act(verb, text)
	}
}

// Until waits for a JavaScript condition.
func (p *Tab) Until(condition string) {
	p.t.Helper()
	p.until(condition, "("+condition+") ? '' : 'it is false'")
}

// See waits until each text is shown.
func (p *Tab) See(texts ...string) { p.t.Helper(); p.each("see", texts) }

// Gone waits until each text is not shown.
func (p *Tab) Gone(texts ...string) { p.t.Helper(); p.each("gone", texts) }

// Click presses each control in turn, as soon as it is in reach. Of several with one name, it takes the last.
func (p *Tab) Click(names ...string) { p.t.Helper(); p.each("click", names) }

// Focus moves the focus to a control.
func (p *Tab) Focus(name string) { p.t.Helper(); p.act("focus", name) }

// Fill takes pairs of a field's label and its value, or the words of its option.
func (p *Tab) Fill(pairs ...string) {
	p.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		p.act("fill", pairs[i], pairs[i+1])
	}
}

// Submit presses a dialog's button, and waits until the dialog has closed.
func (p *Tab) Submit(name string) {
	p.t.Helper()
	p.Until("window.submitted = [...document.querySelectorAll('dialog[open]')].at(-1)")
	p.Click(name)
	p.Until("!submitted.isConnected")
}

// Faulted waits until a field has an error with these words beside it.
func (p *Tab) Faulted(label, words string) { p.t.Helper(); p.act("faulted", label, words) }

// Press types on the keyboard.
func (p *Tab) Press(keys string) { p.t.Helper(); p.Do(chromedp.KeyEvent(keys)) }

// Visit follows a link within the page, such as "#/files", and waits for its screen.
func (p *Tab) Visit(hash string) {
	p.t.Helper()
	p.Until("document.querySelector('.stage main > *')")
	Eval[bool](p, fmt.Sprintf(`new Promise((done) => {
		addEventListener("navigated", () => done(true), {once: true});
		if (location.hash === %[1]q) dispatchEvent(new Event("hashchange")); else location.hash = %[1]q;
	})`, hash))
}
