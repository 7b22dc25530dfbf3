package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions/accounts"
	"errand/store"
)

// Huma has no other way to set how a handler's error becomes a reply.
func init() {
	huma.NewErrorWithContext = func(_ huma.Context, status int, message string, causes ...error) huma.StatusError {
		if status == http.StatusInternalServerError {
			return problem(errors.Join(causes...))
		}
		p := huma.NewError(status, message, causes...).(*huma.ErrorModel)
		for _, detail := range p.Errors {
			// The value can be the whole body, with a password or a secret in it.
			detail.Value = nil
		}
		if len(p.Errors) > 0 {
			p.Detail = fmt.Sprintf("%s: %s (%s)", p.Detail, p.Errors[0].Message, p.Errors[0].Location)
		}
		return p
	}
}

// planProblem names each step and field at fault.
type planProblem struct {
	huma.ErrorModel
	Errors plan.Problems `json:"errors"`
}

// problem turns an error into an RFC 9457 document. What it does not know is logged, and not shown.
func problem(err error) huma.StatusError {
	if p, ok := errors.AsType[huma.StatusError](err); ok {
		return p
	}
	if e, ok := errors.AsType[*echo.HTTPError](err); ok && e.Code != http.StatusInternalServerError {
		return huma.NewError(e.Code, fmt.Sprint(e.Message))
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d bytes", e.Limit))
	}
	if faults, ok := errors.AsType[plan.Problems](err); ok {
		const status = http.StatusUnprocessableEntity
		return &planProblem{huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: err.Error()}, faults}
	}
	switch _, invalid := errors.AsType[accounts.InvalidError](err); {
	case invalid, errors.Is(err, machine.ErrInvalid):
		return huma.Error422UnprocessableEntity(err.Error())
	case errors.Is(err, machine.ErrTooLate):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, agent.ErrForbidden):
		return huma.Error403Forbidden(err.Error())
	case errors.Is(err, store.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, store.ErrConflict):
		return huma.Error409Conflict(strings.TrimPrefix(err.Error(), store.ErrConflict.Error()+": "))
	case errors.Is(err, accounts.ErrSignIn):
		return huma.Error401Unauthorized(err.Error())
	case store.DiskFull(err):
		slog.Error("a request failed", "error", err)
		return huma.NewError(http.StatusInsufficientStorage, "the server's disk is full, so this was not stored; free some space there and try again")
	case errors.Is(err, context.Canceled):
		return huma.Error503ServiceUnavailable("the request was cut short, as its token or session ended or the server is stopping")
	}
	slog.Error("a request failed", "error", err)
	return huma.Error500InternalServerError("something went wrong in the server; its log has the cause")
}

// writeProblem answers for Echo, and for handlers that do not go through Huma.
func writeProblem(err error, c echo.Context) {
	p, w := problem(err), c.Response()
	if w.Committed {
		return
	}
	if p.GetStatus() == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if strings.HasPrefix(c.Request().URL.Path, "/v1/") {
		_ = c.JSON(p.GetStatus(), openAIError(p)) // fails only if the client has gone
		return
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.GetStatus())
	_ = json.NewEncoder(w).Encode(p) // fails only if the client has gone
}
