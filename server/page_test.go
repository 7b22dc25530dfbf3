package server

import (
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestPageIsOpenToAllUnderAStrictPolicy(t *testing.T) {
	h := newHarness(t)
	h.pageRoutes()
	index := h.call("", "GET /", "").want(http.StatusOK)
	// A worker is held to the policy that comes with its own script.
	for _, r := range []*response{index, h.call("", "GET /static/any/worker.js", "").want(http.StatusOK)} {
		policy := r.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe-") {
			t.Errorf("%s: the policy is %q", r.call, policy)
		}
	}
	named := regexp.MustCompile(`/static/[\w/.]+`).FindAllString(index.Body.String()+index.Header().Get("Link"), -1)
	if len(named) < 20 {
		t.Errorf("the page names only %q", named)
	}
	for _, path := range named {
		if h.call("", "GET "+path, "").want(http.StatusOK).Header().Get("Content-Type") == "" {
			t.Errorf("%s has no type", path)
		}
	}
	for _, path := range []string{"/static/any/missing.js", "/static/any/core", "/static/any/../../web.go"} {
		h.call("", "GET "+path, "").want(http.StatusNotFound)
	}
}

func TestPageFilesAreCompressedAndCachedByVersion(t *testing.T) {
	h := newHarness(t)
	h.pageRoutes()
	index := h.call("", "GET /", "")
	route := "GET " + regexp.MustCompile(`/static/\w+/frame/main.js`).FindString(index.Body.String())
	plain, packed := h.call("", route, ""), h.call("", route, "", "Accept-Encoding", "gzip")
	z, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if unpacked, err := io.ReadAll(z); err != nil || string(unpacked) != plain.Body.String() {
		t.Errorf("the compressed file differs (%v)", err)
	}
	stale := h.call("", "GET /static/older/frame/main.js", "").want(http.StatusOK)
	for r, want := range map[*response]string{index: "no-cache", plain: "immutable", stale: "no-cache"} {
		if got := r.Header().Get("Cache-Control"); !strings.Contains(got, want) {
			t.Errorf("%s: Cache-Control is %q, want %s", r.call, got, want)
		}
	}
}
