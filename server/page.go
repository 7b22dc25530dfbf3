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

// page is the embedded page, ready to send.
type page struct {
	// version is a hash of all the files. It is in their addresses, so a browser need never ask for one twice.
	version string
	files   map[string][]byte
	// preloads names the modules that every visit needs, which a browser would otherwise find one round trip at a time.
	preloads string
}

var loadPage = sync.OnceValues(func() (*page, error) {
	p, hash := &page{files: map[string][]byte{}}, sha256.New()
	var first []string
	err := fs.WalkDir(web.Files, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := web.Files.ReadFile(name)
		name = strings.TrimPrefix(name, "static/")
		p.files[name] = content
		fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
		switch path.Dir(name) {
		case "core", "frame", "chat", "plan":
			first = append(first, "</static/"+name+">; rel=modulepreload")
		}
		return err
	})
	p.version = fmt.Sprintf("%.6x", hash.Sum(nil))
	versioned := strings.NewReplacer("/static/", "/static/"+p.version+"/")
	p.files["index.html"] = []byte(versioned.Replace(string(p.files["index.html"])))
	p.preloads = versioned.Replace(strings.Join(first, ", "))
	return p, err
})

// pageRoutes serves the page at / and its files under /static, to anyone.
func (s *Server) pageRoutes() {
	serve := func(c echo.Context) error {
		p, err := loadPage()
		if err != nil {
			return err
		}
		h, name, caching := c.Response().Header(), c.Param("*"), "no-cache"
		if c.Path() == "/" {
			name = "index.html"
			h.Set("Link", p.preloads)
		} else if c.Param("version") == p.version { // a tab from before an upgrade asks for another
			caching = "max-age=31536000, immutable"
		}
		content, ok := p.files[name]
		if !ok {
			return echo.ErrNotFound
		}
		h.Set("Cache-Control", caching)
		h.Set("Content-Security-Policy", pagePolicy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		if h.Set("Vary", "Accept-Encoding"); strings.Contains(c.Request().Header.Get("Accept-Encoding"), "gzip") {
			h.Set("Content-Encoding", "gzip")
			content = gzipped(name, content)
		}
		return c.Blob(http.StatusOK, pageTypes[path.Ext(name)], content)
	}
	for _, route := range []string{"/", "/static/:version/*"} {
		s.echo.Match([]string{http.MethodGet, http.MethodHead}, route, serve)
		s.open(route)
	}
}

var gzippedFiles sync.Map

// gzipped compresses each of the page's files once.
func gzipped(name string, content []byte) []byte {
	if packed, ok := gzippedFiles.Load(name); ok {
		return packed.([]byte)
	}
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(content) // a buffer does not fail
	_ = z.Close()
	gzippedFiles.Store(name, packed.Bytes())
	return packed.Bytes()
}
