package server

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/permissions/accounts"
	"errand/store"
)

// Conversation is a list of tasks. GET /api/tasks?conversation=ID has them.
type Conversation struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated" doc:"When its latest task was made"`
	Waiting bool      `json:"waiting" doc:"Whether one of its tasks waits for a decision"`
}

// conversationsOf describes the conversations of some tasks, each once.
func conversationsOf(ctx context.Context, db *store.DB, rows ...store.Task) (items []Conversation, err error) {
	var ids []string
	for _, row := range rows {
		if !slices.Contains(ids, row.Conversation) {
			ids, items = append(ids, row.Conversation), append(items, Conversation{ID: row.Conversation, Title: row.Title, Updated: row.Created})
		}
	}
	waiting, err := db.WaitingConversations(ctx, ids)
	for i := range items {
		items[i].Waiting = slices.Contains(waiting, items[i].ID)
	}
	return items, err
}

func conversationRoutes(api huma.API, a *agent.Agent) {
	get := func(ctx context.Context, in *ByID) (*reply[Conversation], error) {
		row, err := a.Conversation(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		items, err := conversationsOf(ctx, a.DB, row)
		return respond(items[0], err)
	}
	handle(api, "GET /api/conversations/{id}", "Get a conversation", get)

	handle(api, "GET /api/conversations", "List conversations", func(ctx context.Context, in *struct {
		Q string `query:"q" maxLength:"500" doc:"Words to find together in one task's goal and answer, with the title as part of the oldest. A conversation can then be on more than one page"`
		Newest
	}) (*reply[List[Conversation]], error) {
		words := strings.TrimSpace(in.Q)
		rows, next, err := in.rows(ctx, a.DB, store.TaskFilter{Owner: caller(ctx).Name, Words: words, Latest: words == ""})
		if err != nil {
			return nil, err
		}
		items, err := conversationsOf(ctx, a.DB, rows...)
		return list(items, next), err
	})

	handle(api, "PATCH /api/conversations/{id}", "Rename a conversation", func(ctx context.Context, in *struct {
		ByID
		Body struct {
			Title string `json:"title" maxLength:"200"`
		}
	}) (*reply[Conversation], error) {
		title := strings.Join(strings.Fields(in.Body.Title), " ")
		if title == "" {
			return nil, accounts.Invalid("the title is empty")
		}
		if _, err := a.Conversation(ctx, caller(ctx).Name, in.ID); err != nil {
			return nil, err
		}
		if err := a.DB.RenameConversation(ctx, caller(ctx).Name, in.ID, title); err != nil {
			return nil, err
		}
		return get(ctx, &in.ByID)
	})

	handle(api, "DELETE /api/conversations/{id}", "Erase a conversation", func(ctx context.Context, in *ByID) (*none, error) {
		return nil, a.DeleteConversation(ctx, caller(ctx).Name, in.ID)
	}, func(op *huma.Operation) { op.Description = "Cancels its tasks first." })
}
