package server

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"errand/web"
)

// pagePolicy lets the page use this server and nothing else. Trusted types leave it one way to turn text into HTML.
const pagePolicy = "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types answer stream"

// pageTypes is fixed, as the system's own table can name a type for .js that browsers refuse to run.
var pageTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// pageRoutes serves the page at / and its files under /static, to anyone.
func (s *Server) pageRoutes() {
	var assets sync.Map // by name, each made when it is first asked for
	serve := func(c echo.Context, name string) error {
		a, ok := assets.Load(name)
		if !ok {
			content, err := web.Files.ReadFile(name)
			if err != nil {
				return echo.ErrNotFound
			}
			a, _ = assets.LoadOrStore(name, newAsset(content))
		}
		h := c.Response().Header()
		h.Set("Content-Type", pageTypes[path.Ext(name)])
		h.Set("Content-Security-Policy", pagePolicy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		a.(asset).ServeHTTP(c.Response(), c.Request())
		return nil
	}
	methods, links := []string{http.MethodGet, http.MethodHead}, sync.OnceValue(preloadLinks)
	s.echo.Match(methods, "/", func(c echo.Context) error {
		c.Response().Header().Set("Link", links())
		return serve(c, "static/index.html")
	})
	s.echo.Match(methods, "/static/*", func(c echo.Context) error { return serve(c, "static/"+c.Param("*")) })
	s.open("/", "/static/*")
}

// preloadLinks names the modules that every visit needs, which a browser would otherwise find one round trip at a time.
func preloadLinks() string {
	var links []string
	for _, folder := range []string{"core", "frame", "chat", "plan"} {
		names, _ := fs.Glob(web.Files, "static/"+folder+"/*.js") // the pattern is valid
		for _, name := range names {
			links = append(links, "</"+name+">; rel=modulepreload")
		}
	}
	return strings.Join(links, ", ")
}

// asset is one file of the page.
type asset struct {
	plain, gzipped []byte
	hash           string
}

func newAsset(content []byte) asset {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(content) // a buffer does not fail
	_ = z.Close()
	return asset{content, packed.Bytes(), fmt.Sprintf("%.12x", sha256.Sum256(content))}
}

func (a asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, tag, h := a.plain, a.hash, w.Header()
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		content, tag = a.gzipped, tag+"-gzip"
		h.Set("Content-Encoding", "gzip")
	}
	h.Set("ETag", `"`+tag+`"`)
	h.Set("Vary", "Accept-Encoding")
	h.Set("Cache-Control", "no-cache")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
