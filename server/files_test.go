package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"errand/store"
	"errand/tools/undo"
)

const myFiles = "/api/workspaces/default/files"

func newFileHarness(t *testing.T) (h *harness, dir string) {
	h = newHarnessWith(t, Config{MaxRequest: 1000})
	changes, err := undo.New(h.db, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	fileRoutes(h.api, changes, 2000)
	return h, h.dir.View().Workspace("ann").Dir
}

func TestFileRoutes(t *testing.T) {
	h, dir := newFileHarness(t)
	const name = myFiles + "/a%20b/files/caf%C3%A9%2541%3F.txt"
	h.call("ann", "PUT "+name, "old").want(201, `"path":"a b/files/café%41?.txt"`)
	h.call("ann", "PUT "+name, "x", "If-None-Match", "*").want(412)
	h.call("ann", "PUT "+name, strings.Repeat("0123456789", 200)).want(200, `"size":2000`)
	h.call("ann", "PUT "+name, strings.Repeat("x", 2001)).want(413)
	h.call("ann", "PUT "+name, "", "Content-Length", "2001").want(413)
	h.call("ann", "GET "+strings.Replace(name, "b/", "b%2F", 1), "", "Range", "bytes=1996-").want(206, "6789")
	h.call("ann", "PUT "+myFiles+"/z", "").want(201)

	h.call("ann", "GET "+myFiles+"?limit=1", "").want(200, `"type":"folder"`, `"next":"a%20b"`).lacks(`"z"`)
	h.call("ann", "GET "+myFiles+"/?cursor=a%2520b", "").want(200, `"name":"z"`, `"next":""`).lacks("a b")
	h.call("ann", "GET "+myFiles+"/?cursor=%25", "").want(422, "cursor")
	h.call("ann", "GET "+myFiles+"/a%20b/files/", "").want(200, `"items":[{"name":"café`).lacks(".tmp")

	h.call("ann", "PUT "+myFiles+"/a%20b", "").want(422, "is a folder")
	h.call("ann", "PUT "+myFiles+"/z/y", "").want(409)
	h.call("ann", "PUT "+myFiles+"/.git/config", "").want(422)
	h.call("ann", "DELETE "+myFiles+"/a%20b", "").want(409, "not empty")
	h.call("ann", "DELETE "+name, "").want(204)
	h.call("ann", "GET "+name, "").want(404).lacks(dir)
	h.call("", "GET /openapi.json", "").want(200, "/files/{path}")
}

func TestABrokenUploadLeavesTheOldFile(t *testing.T) {
	h, dir := newFileHarness(t)
	h.call("ann", "PUT "+myFiles+"/a", "old").want(201)
	r := httptest.NewRequest(http.MethodPut, "http://127.0.0.1:8420"+myFiles+"/a", io.MultiReader(strings.NewReader("n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	r.Header.Set("Authorization", "Bearer "+h.tokens["ann"])
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	if left, _ := os.ReadDir(dir); w.Code != http.StatusBadRequest || len(left) != 1 {
		t.Fatalf("got %d, and the folder holds %v", w.Code, left)
	}
	h.call("ann", "GET "+myFiles+"/a", "").want(200, "old")
}

func TestFileRoutesKeepToTheRules(t *testing.T) {
	h, dir := newFileHarness(t)
	for _, name := range []string{"hidden", "kept", "asked"} {
		h.call("ann", "PUT "+myFiles+"/"+name, "x").want(201)
	}
	for _, rule := range [][3]string{{"file_read", "hidden", "deny"}, {"file_write", "kept", "deny"}, {"file_*", "asked", "ask"}} {
		h.call("admin", "POST /api/rules", `{"subject":"user:ann","workspace":"*","action":"`+rule[0]+`","resource":"`+rule[1]+`","effect":"`+rule[2]+`"}`).want(201)
	}
	for link, target := range map[string]string{"link": "hidden", "out": t.TempDir()} {
		if err := os.Symlink(target, dir+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	h.addToken("script", store.Token{User: "ann", Name: "script"})
	h.call("ann", "GET "+myFiles, "").want(200, "kept").lacks("hidden")
	h.call("ann", "GET "+myFiles+"/hidden", "").want(403)
	h.call("ann", "GET "+myFiles+"/link", "").want(403)
	h.call("ann", "PUT "+myFiles+"/x/../kept", "").want(403)
	h.call("ann", "DELETE "+myFiles+"/kept", "").want(403)
	h.call("ann", "GET "+myFiles+"/asked", "").want(200)
	h.call("script", "GET "+myFiles+"/asked", "").want(403)
	h.call("ann", "PUT "+myFiles+"/out/a", "").want(422, "leads out")
	h.call("ann", "GET "+myFiles+"/%2E%2E/bob", "").want(422, "leads out")
	h.call("bob", "GET /api/workspaces/ann/files/kept", "").want(404)
	h.call("vic", "PUT "+myFiles+"/a", "").want(403)
	h.call("", "GET "+myFiles+"/kept", "").want(401)
}

func TestDownloadsRunNoScript(t *testing.T) {
	h, _ := newFileHarness(t)
	for name, c := range map[string][2]string{
		"a.html": {"<html><script></script>", "application/octet-stream; attachment"},
		"a.svg":  {`<svg xmlns="http://www.w3.org/2000/svg"/>`, "application/octet-stream; attachment"},
		"b.png":  {"<html>", "application/octet-stream; attachment"},
		"a.png":  {"\x89PNG\r\n\x1a\n", "image/png; inline"},
	} {
		h.call("ann", "PUT "+myFiles+"/"+name, c[0]).want(201)
		got := h.call("ann", "GET "+myFiles+"/"+name, "").want(200, c[0]).Header()
		if got.Get("Content-Type")+"; "+got.Get("Content-Disposition") != c[1]+"; filename="+name ||
			got.Get("X-Content-Type-Options") != "nosniff" || !strings.Contains(got.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%s: %v", name, got)
		}
	}
}
