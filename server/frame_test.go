package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"

	"errand/store"
	"errand/store/storetest"
)

func TestEveryErrorIsAProblemDocument(t *testing.T) {
	h := newHarnessWith(t, Config{MaxRequest: 2 << 20})
	for path, err := range map[string]error{
		"missing": fmt.Errorf("task 7: %w", store.ErrNotFound), "conflict": store.ErrConflict, "broken": errors.New("disk at /secret"),
	} {
		handle(h.api, "GET /huma/"+path, path, func(context.Context, *none) (*none, error) { return nil, err })
		h.echo.GET("/echo/"+path, func(echo.Context) error { return err })
	}
	h.echo.GET("/panic", func(echo.Context) error { panic("/secret") })
	for _, kind := range []string{"GET /huma/", "GET /echo/"} {
		h.call("ann", kind+"missing", "").want(404, "task 7")
		h.call("ann", kind+"conflict", "").want(409)
		h.call("ann", kind+"broken", "").want(500).lacks("/secret")
	}
	h.call("ann", "GET /panic", "").want(500).lacks("/secret")
	h.call("ann", "GET /nowhere", "").want(404)
	h.call("ann", "GET /docs", "").want(404)
	h.call("ann", "DELETE /api/me", "").want(405)
	h.call("ann", "PATCH /api/me", `{"password": "hunter2hunter2"`).want(400).lacks("hunter2")
	h.call("ann", "PATCH /api/me", `{"password": "hunter2hunter2", "rol": 1}`).want(422, "body.rol").lacks("hunter2")
	h.call("ann", "PATCH /api/me", `{}`+strings.Repeat(" ", 2<<20-2)).want(200).lacks("$schema")
	h.call("ann", "PATCH /api/me", `{}`+strings.Repeat(" ", 2<<20)).want(413, "2097152")
	h.call("", "POST /signin", `{}`+strings.Repeat(" ", maxOpenRequest)).want(413)
}

func TestAnUploadHasItsOwnLimit(t *testing.T) {
	h := newHarnessWith(t, Config{MaxRequest: 10})
	handle(h.api, "PUT /upload", "Upload", func(ctx context.Context, _ *none) (*none, error) {
		_, err := io.Copy(io.Discard, caller(ctx).largeBody(20))
		return nil, err
	})
	h.call("ann", "PUT /upload", strings.Repeat("x", 20)).want(204)
	h.call("ann", "PUT /upload", strings.Repeat("x", 21)).want(413)
}

func TestARouteIsClosedUnlessOpened(t *testing.T) {
	h := newHarness(t)
	ok := func(c echo.Context) error { return c.NoContent(http.StatusOK) }
	h.echo.GET("/new", ok)
	h.echo.GET("/*", ok)
	h.open("/*")
	h.call("", "GET /app.js", "").want(200)
	h.call("", "GET /healthz", "").want(200)
	h.call("", "GET /openapi.json", "").want(200, `"/api/rules/check"`)
	h.call("", "GET /new", "").want(401)
	h.call("", "GET /new", "", "Authorization", "Bearer wrong").want(401)
	headers := h.call("ann", "GET /new", "").want(200).Header()
	if headers.Get("X-Content-Type-Options") != "nosniff" || !strings.Contains(headers.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("headers: %v", headers)
	}
}

func TestHostIsCheckedAgainstRebinding(t *testing.T) {
	h := newHarnessWith(t, Config{PublicURL: "https://Errand.example.org/"})
	for host, status := range map[string]int{
		"localhost:8420": 200, "[::1]:8420": 200, "192.168.1.5:80": 200, "errand:8420": 200, "host.docker.internal": 200,
		"errand.example.org": 200, "ERRAND.example.org.:443": 200,
		"other.example:8420": 403, "localhost.other.example": 403, "127.0.0.1.other.example": 403, "x.errand.example.org": 403,
	} {
		t.Log(host)
		h.call("ann", "GET /api/me", "", "Host", host).want(status)
	}
	if _, err := newFrame(Config{PublicURL: "errand.example.org"}, h.policy); err == nil {
		t.Error("a public URL with no scheme was accepted")
	}
}

func TestAnOpenRequestEndsWithItsCredential(t *testing.T) {
	for name, end := range map[string]func(*harness){
		"revoked": func(h *harness) { h.call("ann", "DELETE /api/users/ann/tokens/agent", "").want(204) },
		"deleted": func(h *harness) { h.call("admin", "DELETE /api/users/ann", "").want(204) },
		"expired": func(*harness) { time.Sleep(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.OnFakeClock(t, func(t *testing.T) {
				h, open := newHarness(t), make(chan bool, 1)
				h.addToken("agent", store.Token{User: "ann", Name: "agent", Expires: time.Now().Add(time.Hour)})
				h.echo.GET("/stream", func(c echo.Context) error {
					open <- true
					<-c.Request().Context().Done()
					<-open
					return nil
				})
				go h.call("agent", "GET /stream", "")
				synctest.Wait()
				h.call("admin", "POST /api/users", `{"name": "cy"}`).want(201)
				if synctest.Wait(); len(open) != 1 {
					t.Fatal("an unrelated change ended the stream")
				}
				end(h)
				if synctest.Wait(); len(open) != 0 {
					t.Error("the stream is still open")
				}
				h.call("agent", "GET /api/me", "").want(401)
			})
		})
	}
}
