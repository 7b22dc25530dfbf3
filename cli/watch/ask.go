package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/cli/client"
	t "errand/cli/terminal"
)

// key is the letter that makes a choice, and what the choice means.
type key struct{ letter, meaning string }

var keys = map[string]key{
	"approve": {"y", "run it"}, "reject": {"n", "reject"}, "edit": {"e", "edit"}, "revise": {"r", "ask for changes"},
	"allow": {"y", "allow"}, "allow_step": {"s", "allow the whole step"}, "always": {"a", "always allow"}, "deny": {"n", "deny"},
	"retry": {"r", "retry"}, "skip": {"s", "skip"}, "replan": {"p", "plan again"}, "fail": {"f", "fail the task"}, "done": {"d", "it did happen"},
}

// Endings of a question that are no fault.
var (
	errWithdrawn = errors.New("the question no longer stands")
	errAgain     = errors.New("ask again")
)

// ask goes on until the server has taken an answer, from here or from elsewhere.
func (w *watcher) ask(ctx context.Context, d *agent.Decision) error {
	var draft []byte // an edit that was refused is not lost
	for {
		answer, err := w.compose(ctx, d, &draft)
		if err == nil {
			err = w.api.Call(ctx, client.Route("POST /api/decisions/%s", d.ID), answer, nil)
		}
		switch status := client.Status(err); {
		case err == nil, errors.Is(err, errWithdrawn):
			return nil
		case status == http.StatusConflict:
			w.Screen.Print(t.Row{t.Dim.Of("That was already answered.")})
			return nil
		case status == http.StatusForbidden:
			w.complain(err)
			return errLeft
		case status == http.StatusUnprocessableEntity:
			w.complain(client.Locate(err, draft))
		case !errors.Is(err, errAgain):
			return err
		}
	}
}

func (w *watcher) complain(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		w.Screen.Print(t.Row{t.Red.Of(line)})
	}
}

func (w *watcher) compose(ctx context.Context, d *agent.Decision, draft *[]byte) (answer client.Object, err error) {
	choice := "answer"
	if d.Kind != machine.KindQuestion {
		if choice, err = w.choose(ctx, d); err != nil {
			return nil, err
		}
	}
	answer = client.Object{"choice": choice}
	switch choice {
	case "answer":
		answer["text"], err = w.read(ctx, d, t.Row{t.Bold.Of("Your answer: ")})
	case "revise":
		answer["text"], err = w.read(ctx, d, t.Row{t.Bold.Of("What should change? ")})
	case "edit":
		if answer["plan"], err = edit(d.Plan, draft); err != nil {
			w.complain(err)
			return nil, errAgain
		}
	}
	return answer, err
}

// choose has no default: a stray Enter approves nothing.
func (w *watcher) choose(ctx context.Context, d *agent.Decision) (string, error) {
	var menu t.Row
	for _, choice := range d.Choices {
		menu = append(menu, t.Bold.Of("["+keys[choice].letter+"]"), t.Plain.Of(" "+keys[choice].meaning+"  "))
	}
	typed, err := w.read(ctx, d, append(menu, t.Bold.Of("> ")))
	if err != nil {
		return "", err
	}
	if typed = strings.ToLower(typed); typed == "yes" || typed == "no" {
		typed = typed[:1]
	}
	i := slices.IndexFunc(d.Choices, func(choice string) bool { return typed == choice || typed == keys[choice].letter })
	if i < 0 {
		return "", errAgain
	}
	return d.Choices[i], nil
}

// read waits for a line that is not empty. Events are put by meanwhile, so that nothing is drawn over the question.
func (w *watcher) read(ctx context.Context, d *agent.Decision, prompt t.Row) (string, error) {
	line := w.Keyboard.Next()
	w.Screen.Prompt(prompt)
	for {
		select {
		case typed := <-line:
			if typed.Err != nil {
				w.Screen.Print(t.Row{})
				return "", errLeft
			} else if typed.Text == "" {
				return "", errAgain
			}
			return typed.Text, nil
		case e, open := <-w.events:
			if open {
				w.backlog = append(w.backlog, e)
			}
			if !open {
				w.Screen.Print(t.Row{})
				return "", errWithdrawn
			} else if e.Type == machine.DecisionClosed && e.Decision == d.ID {
				w.Screen.Print(t.Row{t.Dim.Of("Decided elsewhere: " + e.Choice)})
				return "", errWithdrawn
			}
		case <-w.interrupted:
			w.Screen.Print(t.Row{})
			return "", errWithdrawn // and follow sees the interruption next
		}
	}
}

func edit(p *plan.Plan, draft *[]byte) (_ json.RawMessage, err error) {
	if *draft == nil {
		if *draft, err = asYAML(p); err != nil {
			return nil, err
		}
	}
	edited, err := t.Edit("plan.yaml", *draft)
	if err != nil {
		return nil, err
	}
	*draft = edited
	file, err := plan.Transcribe(edited, client.MaxPlan)
	return file.JSON, err
}

// asYAML goes by way of JSON, which has the plan's field names and their order.
func asYAML(p *plan.Plan) ([]byte, error) {
	var b bytes.Buffer
	var root yaml.Node
	if err := errors.Join(t.JSON(&b, p), yaml.Unmarshal(b.Bytes(), &root)); err != nil {
		return nil, err
	}
	unstyle(&root)
	b.Reset()
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	err := encoder.Encode(&root)
	return b.Bytes(), err
}

func unstyle(n *yaml.Node) {
	// A block of lines that starts with space does not always read back as it was.
	if n.Value == t.Text(n.Value) && n.Value == strings.TrimLeft(n.Value, " \t\r\n") {
		n.Style = 0
	}
	for _, child := range n.Content {
		unstyle(child)
	}
}
