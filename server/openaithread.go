package server

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/server/chattext"
	"errand/store"
)

// Chat completions have no conversation id, and an answer must carry no marker. So a task's key starts with
// a digest of what the user had said, and the next request finds it by that and by the reply that it quotes.
const (
	maxLookBack   = 20 // user messages that only answered decisions
	maxCandidates = 20 // chats that began with the same words
	retryWindow   = time.Hour
)

// digests has a key prefix for each of the user's messages, which covers it and those before it.
func (all messages) digests() (prefixes []string) {
	sum := ""
	for _, m := range all {
		if m.Role == "user" {
			sum = journal.Hash([]byte(sum + m.Content.text))
			prefixes = append(prefixes, "chat/"+sum[:32])
		}
	}
	return prefixes
}

// reply is the message for a task that has settled.
func (c chat) reply(ctx context.Context, t *journal.Task) (text string, answerable bool, err error) {
	if t.Result != nil {
		return c.ending(ctx, t), false, nil
	}
	open, err := c.agent.Decisions(ctx, t)
	if err != nil || len(open) == 0 {
		return "", false, err
	}
	text, answerable = chattext.Prompt(&open[0], c.link(t.ID), caller(ctx).Credential.CanApprove)
	return text, answerable, nil
}

// quoted returns the task whose reply the chat ends with, or nil.
func (c chat) quoted(ctx context.Context, earlier messages) (*journal.Task, error) {
	user, last := caller(ctx).Name, earlier.lastReply()
	if id := chattext.DecisionIn(last); id != "" {
		t, err := c.agent.Open(ctx, user, machine.TaskOf(id))
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		}
		return t, err
	}
	prefixes := earlier.digests()
	for _, prefix := range slices.Backward(prefixes[max(len(prefixes)-maxLookBack, 0):]) {
		rows, err := c.agent.DB.TasksKeyed(ctx, user, prefix, maxCandidates)
		var found *journal.Task
		for i := 0; i < len(rows) && found == nil && err == nil; i++ {
			err = eachTask(ctx, c.agent.DB, rows[i:i+1], func(t *journal.Task) error {
				if t.Result != nil && agent.Reaches(ctx, t.Row.Token) && chattext.Same(last, c.ending(ctx, t)) {
					found = t
				}
				return nil
			})
		}
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, nil
}

// hear acts on a chat's last message. It returns the task to reply about, and the last of its events that came before.
func (c chat) hear(ctx context.Context, all messages, retried bool) (id string, after int, err error) {
	text, earlier, err := all.said()
	if err != nil {
		return "", 0, err
	}
	previous, err := c.quoted(ctx, earlier)
	if err != nil {
		return "", 0, err
	}
	if shown := earlier.lastReply(); previous != nil && chattext.DecisionIn(shown) != "" {
		if answered, err := c.answer(ctx, previous, shown, text); answered || err != nil {
			return previous.ID, previous.Seq, err
		}
	}
	ask, err := caller(ctx).ask(&NewTask{Goal: text})
	if err != nil {
		return "", 0, err
	}
	prefixes := all.digests()
	prefix := prefixes[len(prefixes)-1]
	if retried {
		// The SDKs resend a request that timed out, and say so. That must not make the task twice.
		rows, err := c.agent.DB.TasksKeyed(ctx, ask.Who.User, prefix, 1)
		if err != nil {
			return "", 0, err
		} else if len(rows) > 0 && agent.Reaches(ctx, rows[0].Token) && time.Since(rows[0].Created) < retryWindow {
			return rows[0].ID, 0, nil
		}
	}
	ask.ID = agent.NewID()
	ask.Key = prefix + ask.ID
	if err := c.join(ctx, &ask, previous, earlier); err != nil {
		return "", 0, err
	}
	id, err = c.agent.Submit(ctx, ask)
	return id, 0, err
}

// join puts a task in the conversation of previous, unless that has gone on since: then the user has edited or regenerated.
func (c chat) join(ctx context.Context, ask *agent.Ask, previous *journal.Task, earlier messages) error {
	if previous != nil {
		rows, err := c.agent.DB.Tasks(ctx, store.TaskFilter{Owner: ask.Who.User, Conversation: previous.Request.Conversation, Limit: 1})
		if err != nil || len(rows) > 0 && rows[0].ID == previous.ID {
			ask.Conversation = previous.Request.Conversation
			return err
		}
	}
	earlier.importInto(ask)
	return nil
}

// choiceIn reads a message that is a choice and nothing else. "Yes, but not the second step" is none.
func choiceIn(text string) agent.Choice {
	word, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	if word = strings.ToLower(word); word == "revise" {
		return agent.Choice{Choice: word, Text: strings.TrimSpace(rest)}
	}
	switch word = strings.Trim(strings.ToLower(text), " \t\r\n.!`"); word {
	case "yes":
		word = "approve"
	case "no":
		word = "reject"
	}
	return agent.Choice{Choice: word}
}

var chatChoices = []string{"approve", "reject", "revise", "allow", "allow_step", "always", "deny", "retry", "skip", "replan", "fail", "done"}

// answer takes text as the answer to the decision that was shown, if it is one.
func (c chat) answer(ctx context.Context, t *journal.Task, shown, text string) (answered bool, err error) {
	id, choice := chattext.DecisionIn(shown), choiceIn(text)
	d := t.Decision(id)
	switch {
	case choice.Choice == "continue":
		return true, nil
	case choice.Choice == "cancel":
		_, err := c.agent.Cancel(ctx, caller(ctx).Name, t.ID)
		return true, err
	case d != nil && d.Kind == machine.KindQuestion:
		choice = agent.Choice{Choice: "answer", Text: text}
	case !slices.Contains(chatChoices, choice.Choice):
		return false, nil
	}
	if d != nil {
		if err := caller(ctx).NeedApprover(); err != nil {
			return true, err
		}
		// The id alone proves nothing. The user must have been shown this very decision, whole, and nothing beside it.
		want, answerable, err := c.reply(ctx, t)
		if err != nil {
			return true, err
		} else if !answerable || !chattext.Same(shown, want) {
			return true, huma.Error422UnprocessableEntity("the message before yours does not show that decision as Errand worded it; reply continue to see it again, or decide at " + c.link(t.ID))
		}
	}
	return true, c.decide(ctx, t, id, choice)
}
