// Package server is Errand's HTTP interface. It translates, and decides nothing.
package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"errand/permissions"
	"errand/store"
)

// Config holds the server's settings. Each may be left empty.
type Config struct {
	Version string
	// PublicURL is the address that people use, such as a reverse proxy's.
	PublicURL string
	// MaxRequest is the size limit of a request's body, and MaxUpload that of a file, in bytes.
	MaxRequest, MaxUpload int64
	// MaxStreams is how many event streams may be open at once.
	MaxStreams int
}

// Defaults of Config.
const (
	DefaultMaxRequest = 4 << 20
	DefaultMaxStreams = 20_000
)

// Server is an http.Handler. Every route needs a caller unless it is marked with open.
type Server struct {
	cfg        Config
	publicURL  *url.URL
	policy     *permissions.Policy
	echo       *echo.Echo
	api        huma.API
	opened     map[string]bool
	sameOrigin *http.CrossOriginProtection
	streams    atomic.Int64
}

// newFrame returns a server that can sign people in, and has no routes under /api.
func newFrame(cfg Config, policy *permissions.Policy) (*Server, error) {
	cfg.MaxRequest, cfg.MaxStreams = cmp.Or(cfg.MaxRequest, DefaultMaxRequest), cmp.Or(cfg.MaxStreams, DefaultMaxStreams)
	s := &Server{cfg: cfg, policy: policy, echo: echo.New(), opened: map[string]bool{}}
	if err := s.trustPublicURL(); err != nil {
		return nil, err
	}
	s.echo.HTTPErrorHandler = writeProblem
	s.echo.Use(s.admit)
	s.api = humaecho.NewV4(s.echo, s.apiConfig())
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[store.Approve](), reflect.TypeFor[approveSchema]())

	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	s.echo.GET("/openapi.json", func(c echo.Context) error {
		b, err := document()
		if err != nil {
			return err
		}
		return c.JSONBlob(http.StatusOK, b)
	})
	s.open("/openapi.json")
	s.signInRoutes()
	return s, nil
}

// open lets anyone call the routes at these paths, written as they were given to Echo.
func (s *Server) open(paths ...string) {
	for _, path := range paths {
		s.opened[path] = true
	}
}

// public is the option that opens an operation, and says so in the OpenAPI document.
func (s *Server) public(op *huma.Operation) {
	s.open(op.Path)
	op.Security = []map[string][]string{{}}
}

func (s *Server) apiConfig() huma.Config {
	c := huma.DefaultConfig("Errand", cmp.Or(s.cfg.Version, "dev"))
	// Huma's docs page loads from a CDN, and its hook puts $schema links in replies.
	c.DocsPath, c.SchemasPath, c.OpenAPIPath, c.CreateHooks = "", "", "", nil
	c.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token":   {Type: "http", Scheme: "bearer"},
		"session": {Type: "apiKey", In: "cookie", Name: sessionCookie},
	}
	c.Security = []map[string][]string{{"token": {}}, {"session": {}}}
	c.OnAddOperation = append(c.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		// admit limits the size. Huma's own bounds, 1 MB in 5 seconds, are too tight for a plan on a slow line.
		op.MaxBodyBytes, op.BodyReadTimeout = -1, time.Minute
	})
	return c
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }
