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

// ByID is the input of an operation on one thing that has an id, such as a task or a rule.
type ByID struct {
	ID string `path:"id"`
}

// ByName is the same for a user, a group, a workspace or a connection.
type ByName struct {
	Name string `path:"name"`
}

// reply is an operation's output.
type reply[T any] struct{ Body T }

// respond wraps a handler's results.
func respond[T any](body T, err error) (*reply[T], error) {
	if err != nil {
		return nil, err
	}
	return &reply[T]{body}, nil
}
