package server

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
)

// handle registers an operation. route is like "GET /api/users/{name}", and the summary also gives its id.
func handle[I, O any](api huma.API, route, summary string, handler func(context.Context, *I) (*O, error), options ...func(*huma.Operation)) {
	method, path, _ := strings.Cut(route, " ")
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(summary)), func(w string) bool { return w == "a" || w == "an" || w == "the" })
	op := huma.Operation{Method: method, Path: path, Summary: summary, OperationID: strings.ReplaceAll(strings.Join(words, "-"), "'", "")}
	for _, option := range options {
		option(&op)
	}
	huma.Register(api, op, handler)
}

// created is the option for an operation that answers 201.
func created(op *huma.Operation) { op.DefaultStatus = http.StatusCreated }

// adminOnly is the option for an admins' operation. To change anything, their token must also be unlimited.
func adminOnly(op *huma.Operation) {
	op.Description = strings.TrimSpace(op.Description + " Only for admins.")
	// As middleware, so that others get 403 before their input is looked at.
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		var err error
		if c := caller(ctx.Context()); !c.IsAdmin() {
			err = huma.Error403Forbidden("only an admin may do this")
		} else if ctx.Method() != http.MethodGet {
			err = c.NeedUnlimited()
		}
		if err != nil {
			writeProblem(err, humaecho.UnwrapV4(ctx))
			return
		}
		next(ctx)
	})
}

// none is the input of an operation that takes nothing, or the output of one that answers 204.
type none = struct{}

// reply is an operation's output.
type reply[T any] struct{ Body T }

// respond wraps a handler's results.
func respond[T any](body T, err error) (*reply[T], error) {
	if err != nil {
		return nil, err
	}
	return &reply[T]{body}, nil
}

// List is the body of every reply that lists things.
type List[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next" doc:"The cursor of the next page; empty on the last"`
}

// list replies with items and the cursor of what follows them.
func list[T any](items []T, next string) *reply[List[T]] {
	if items == nil {
		items = []T{}
	}
	return &reply[List[T]]{List[T]{items, next}}
}

// Paging is the input that chooses a page of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The previous page's next"`
	Limit  int    `query:"limit" default:"200" minimum:"1" maximum:"1000"`
}

// paged replies with one page of items, which are in order of key.
func paged[T any](items []T, page Paging, key func(T) string) *reply[List[T]] {
	start, found := slices.BinarySearchFunc(items, page.Cursor, func(item T, cursor string) int { return strings.Compare(key(item), cursor) })
	if found {
		start++
	}
	if items = items[start:]; len(items) > page.Limit {
		return list(items[:page.Limit], key(items[page.Limit-1]))
	}
	return list(items, "")
}
