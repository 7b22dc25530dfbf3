package server

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/labstack/echo/v4"
)

// maxOpenRequest bounds what a stranger can make the server read.
const maxOpenRequest = 16 << 10

// admit stands before every route, and before the replies for routes that do not exist.
func (s *Server) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if p := recover(); p == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
				panic(p)
			} else if p != nil {
				slog.Error("a request panicked", "path", c.Path(), "stack", string(debug.Stack()))
				err = fmt.Errorf("panic: %v", p)
			}
		}()
		r, h := c.Request(), c.Response().Header()
		h["X-Content-Type-Options"], h["Cache-Control"], h["Referrer-Policy"] = []string{"nosniff"}, []string{"no-store"}, []string{"same-origin"}
		if err := s.checkHost(r.Host); err != nil {
			return err
		}
		ctx, limit := r.Context(), int64(maxOpenRequest)
		if !s.opened[c.Path()] {
			// Whatever a browser is sent to here, such as a download or a step's output, runs no script.
			h["Content-Security-Policy"] = []string{"default-src 'none'; frame-ancestors 'none'; sandbox"}
			who, err := s.authenticate(r)
			if err != nil {
				return err
			}
			var leave func()
			ctx, leave = who.enter(ctx)
			defer leave()
			limit = s.cfg.MaxRequest
		}
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, limit)
		c.SetRequest(r)
		return next(c)
	}
}
