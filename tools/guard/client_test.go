package guard_test

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/tools"
	"errand/tools/guard"
	"errand/tools/guard/guardtest"
)

func class(err error) string {
	transient, ok := errors.AsType[*tools.TransientError](err)
	switch {
	case err == nil:
		return "ok"
	case !ok:
		return "failed"
	case transient.NeverBegan:
		return "never began"
	}
	return "transient"
}

func TestFailuresSayWhetherTheCallMayHaveHappened(t *testing.T) {
	n := guardtest.New(t)
	n.At("down.test", "11.9.9.9", nil)
	var got atomic.Int32
	n.Public("a.test", func(w http.ResponseWriter, r *http.Request) {
		got.Add(1)
		code, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/200")
		w.WriteHeader(code)
	})
	for _, c := range []struct{ url, read, write string }{
		{"http://down.test/secret", "never began", "never began"}, {"http://nowhere.test/secret", "failed", "failed"},
		{"https://a.test/secret", "failed", "failed"}, {"http://a.test/secret", "transient", "transient"},
		{"http://a.test/404", "failed", "failed"}, {"http://a.test/408", "transient", "failed"}, {"http://a.test/429", "transient", "failed"},
		{"http://a.test/503", "transient", "transient"}, {"http://a.test/303", "ok", "ok"}, {"http://a.test/307", "ok", "failed"},
	} {
		_, read := send(t.Context(), n, "GET", c.url)
		// An idle connection and this header are what make Go send a POST again.
		if _, err := send(t.Context(), n, "GET", "http://a.test/200"); err != nil {
			t.Fatal(err)
		}
		got.Store(0)
		_, write := send(t.Context(), n, "POST", c.url, "Idempotency-Key", "1")
		if class(read) != c.read || class(write) != c.write || got.Load() > 1 || strings.Contains(fmt.Sprint(read, write), "secret") {
			t.Errorf("%s: read %s (%v), write %s (%v), sent %d times", c.url, class(read), read, class(write), write, got.Load())
		}
	}
}

func TestRetryAfter(t *testing.T) {
	n := guardtest.New(t)
	n.Public("a.test", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", r.Header.Get("Wait"))
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for value, want := range map[string]time.Duration{
		"7200": 2 * time.Hour, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour, "-7200": 0, "soon": 0,
	} {
		_, err := send(t.Context(), n, "GET", "http://a.test", "Wait", value)
		if e, ok := errors.AsType[*tools.TransientError](err); !ok || e.RetryAfter.Round(time.Hour) != want {
			t.Errorf("%s: %#v", value, err)
		}
	}
}

func TestRedirects(t *testing.T) {
	n := guardtest.New(t, "nas.test:80")
	site := func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			fmt.Fprintf(w, "%s key=%s from=%s.", r.Host, r.Header.Get("X-Key"), r.Referer())
		}
	}
	n.Public("a.test", site)
	n.Public("sub.a.test", site)
	n.Public("denied.test", func(http.ResponseWriter, *http.Request) { t.Error("a denied host was contacted") })
	n.Public("loop.test", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	n.At("nas.test", "10.0.0.1", site)
	n.At("inner.test", "10.0.0.2", site)
	denied := errors.New("denied by a rule")
	ctx := guard.OnRedirect(t.Context(), func(host string) error {
		if host == "denied.test" {
			return denied
		}
		return nil
	})
	for to, want := range map[string]string{
		"/b": "a.test key=k from=.", "http://sub.a.test": "sub.a.test key= from=.", "http://a.test:81": "a.test:81 key= from=.",
		"http://inner.test": "private address", "http://nas.test": "private address", "ftp://a.test": "only http", "http://loop.test": "more than 10 times",
	} {
		if got, err := send(ctx, n, "GET", "http://a.test/?to="+to, "X-Key", "k"); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: %q, %v", to, got, err)
		}
	}
	if _, err := send(ctx, n, "GET", "http://a.test/?to=http://DENIED.test./"); !errors.Is(err, denied) {
		t.Errorf("got %v", err)
	}
	if _, err := send(t.Context(), n, "GET", "http://a.test/?to=http://sub.a.test"); err == nil {
		t.Error("a redirect was followed with nobody to ask")
	}
}
