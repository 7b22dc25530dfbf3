package server

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"errand/permissions"
	"errand/permissions/accounts"
	"errand/permissions/accounts/accountstest"
	"errand/store"
	"errand/store/storetest"
)

// harness is the frame with the account routes. Mount others on h.api, then call them with h.call.
// Its users are "admin", the members "ann" and "bob", and the viewer "vic". "" is nobody.
type harness struct {
	*Server
	t      testing.TB
	db     *store.DB
	dir    *accounts.Directory
	tokens map[string]string // secrets, by the name that call takes
}

func newHarness(t testing.TB) *harness { return newHarnessWith(t, Config{}) }

func newHarnessWith(t testing.TB, cfg Config) *harness {
	t.Helper()
	h := &harness{t: t, db: storetest.Open(t), tokens: map[string]string{}}
	h.dir = accountstest.Open(t, h.db)
	policy, err := permissions.New(t.Context(), h.db, h.dir)
	if err == nil {
		h.Server, err = newFrame(cfg, policy)
	}
	if err != nil {
		t.Fatal(err)
	}
	h.accountRoutes(h.db)
	for _, u := range h.dir.View().Users() {
		h.addToken(u.Name, store.Token{User: u.Name, Name: "test", CanApprove: true})
	}
	return h
}

// addToken makes a token that call then knows as as.
func (h *harness) addToken(as string, token store.Token) {
	h.t.Helper()
	secret, err := h.dir.AddToken(h.t.Context(), token)
	if err != nil {
		h.t.Fatal(err)
	}
	h.tokens[as] = secret
}

// call sends a request such as "GET /api/me". headers are pairs of name and value.
func (h *harness) call(as, route, body string, headers ...string) *response {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(h.t.Context(), method, "http://127.0.0.1:8420"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if as != "" {
		r.Header.Set("Authorization", "Bearer "+h.tokens[as])
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return &response{w, h.t, route + " as " + as}
}

type response struct {
	*httptest.ResponseRecorder
	t    testing.TB
	call string
}

// want checks the status, that an error is a problem document, and that the body holds each text.
func (r *response) want(status int, texts ...string) *response {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("%s: got %d, want %d: %s", r.call, r.Code, status, r.Body)
	}
	if kind := r.Header().Get("Content-Type"); status >= http.StatusBadRequest && kind != "application/problem+json" {
		r.t.Errorf("%s: the error's type is %q", r.call, kind)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body.String(), text) {
			r.t.Errorf("%s: the reply lacks %s: %s", r.call, text, r.Body)
		}
	}
	return r
}

// lacks checks that the body holds none of the texts.
func (r *response) lacks(texts ...string) *response {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body.String(), text) {
			r.t.Errorf("%s: the reply holds %s: %s", r.call, text, r.Body)
		}
	}
	return r
}

// into decodes the body.
func (r *response) into(v any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Body.Bytes(), v); err != nil {
		r.t.Fatalf("%s: %v: %s", r.call, err, r.Body)
	}
}

// field returns a text field of the body.
func (r *response) field(name string) string {
	r.t.Helper()
	var object map[string]any
	r.into(&object)
	text, ok := object[name].(string)
	if !ok {
		r.t.Fatalf("%s: the reply has no text %q: %s", r.call, name, r.Body)
	}
	return text
}
