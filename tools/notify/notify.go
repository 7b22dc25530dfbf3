// Package notify sends messages through ntfy and webhook connections.
package notify

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
)

//go:embed notify.md
var doc string

const (
	name        = "notify"
	tellTimeout = 30 * time.Second
)

// ErrNoConnection says that a user has nowhere to be told.
var ErrNoConnection = errors.New("there is nowhere to send notifications; add an ntfy or webhook connection under Connections")

// Message is one notification.
type Message struct {
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
	Link  string `json:"link,omitempty"`
}

// Notifier sends notifications.
type Notifier struct {
	guard *guard.Guard
	vault *connection.Vault
}

// New returns a notifier, and gives the vault its checks for ntfy and webhook connections.
func New(g *guard.Guard, vault *connection.Vault) *Notifier {
	n := &Notifier{g, vault}
	for _, kind := range []string{connection.Ntfy, connection.Webhook} {
		vault.OnTest(kind, func(ctx context.Context, a *connection.Access) error {
			return n.send(ctx, a, Message{Title: "Errand", Text: "This is a test of the connection " + a.Name + "."})
		})
	}
	return n
}

// Tell notifies a user outside any task, with one attempt. Its error is safe to log.
func (n *Notifier) Tell(ctx context.Context, user string, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	c, err := n.choose(ctx, user, "")
	if err != nil {
		return err
	}
	ctx, access, err := n.vault.Open(ctx, user, c.Name)
	if err != nil {
		return err
	}
	if err := n.send(ctx, access, m); err != nil {
		return errors.New(access.Mask(err.Error()))
	}
	return nil
}

// choose finds the named connection. Without a name ntfy comes first, as a webhook may be read by others.
func (n *Notifier) choose(ctx context.Context, user, named string) (connection.Connection, error) {
	if named != "" {
		c, err := n.vault.Get(ctx, user, named)
		if err == nil && c.Kind != connection.Ntfy && c.Kind != connection.Webhook {
			err = fmt.Errorf("connection %q is of kind %s; notify needs one of kind ntfy or webhook", c.Name, c.Kind)
		}
		return c, err
	}
	list, err := n.vault.OfKind(ctx, user, connection.Ntfy, connection.Webhook)
	if err != nil {
		return connection.Connection{}, err
	} else if len(list) == 0 {
		return connection.Connection{}, ErrNoConnection
	}
	return list[max(0, slices.IndexFunc(list, func(c connection.Connection) bool { return c.Kind == connection.Ntfy }))], nil
}

func (n *Notifier) send(ctx context.Context, a *connection.Access, m Message) error {
	u, body, contentType := *a.Endpoint, m.Text, "text/plain; charset=utf-8"
	if a.Kind == connection.Ntfy {
		// Parameters carry any text, which headers do not.
		params := u.Query()
		for key, value := range map[string]string{"title": m.Title, "click": m.Link} {
			if value != "" {
				params.Set(key, value)
			}
		}
		u.RawQuery = params.Encode()
	} else {
		if m.Link != "" {
			m.Text += "\n" + m.Link // chat services show only the text
		}
		encoded, _ := json.Marshal(m) // strings
		body, contentType = string(encoded), "application/json"
	}
	req, err := a.Request(ctx, http.MethodPost, &u, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	resp, err := n.guard.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return guard.Status(resp, true)
}

type input struct {
	Text       string `json:"text"`
	Title      string `json:"title,omitempty"`
	Connection string `json:"connection,omitempty" jsonschema:"name of an ntfy or webhook connection"`
}

type output struct {
	Connection string `json:"connection"`
}

// Tool returns the notify tool.
func (n *Notifier) Tool() *tools.Tool {
	return tools.Define(tools.Spec[input, output]{
		Info: tools.Info{
			Name: name, Version: 1, Description: doc, Effect: tools.Once,
			Unavailable: func(ctx context.Context, env *tools.Env) string {
				if _, err := n.choose(ctx, env.User, ""); errors.Is(err, ErrNoConnection) {
					return err.Error()
				}
				return ""
			},
		},
		Assess: n.assess, Run: n.run,
	})
}

func (n *Notifier) assess(ctx context.Context, env *tools.Env, in input) (a tools.Assessment, err error) {
	if strings.TrimSpace(in.Text) == "" {
		return a, errors.New("the text is empty; say what to send")
	}
	c := connection.Connection{Name: tools.Unknown, Host: tools.Unknown}
	if !tools.IsUnknown(in.Connection) {
		if c, err = n.choose(ctx, env.User, in.Connection); err == nil {
			err = n.guard.Check(c.Admit(ctx), c.Address)
		}
	}
	return tools.Assessment{
		Needs: []tools.Need{{Action: name, Resource: c.Name}}, Targets: []string{c.Name}, Sends: []string{c.Host},
		Irreversible: "a notification cannot be taken back",
	}, err
}

func (n *Notifier) run(ctx context.Context, call *tools.Call, in input) (output, error) {
	c, err := n.choose(ctx, call.User, in.Connection)
	if err != nil {
		return output{}, err
	}
	ctx, access, err := n.vault.Use(ctx, call, c.Name)
	if err != nil {
		return output{}, err
	}
	return output{c.Name}, n.send(ctx, access, Message{Title: in.Title, Text: in.Text})
}
