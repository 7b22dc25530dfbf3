package web_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"errand/tools"
	"errand/tools/connection/connectiontest"
)

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s|%s|%s|%s", r.Method, r.URL, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), body)
}

func TestRequest(t *testing.T) {
	w := newWorld(t)
	w.Public("a.test", echo)
	w.At("nas.test", "10.0.0.1", echo)
	connectiontest.Add(t, w.vault, "nas", "http", "http://nas.test/v1/", "token")
	connectiontest.Add(t, w.vault, "tls", "http", "https://a.test", "token")
	connectiontest.Add(t, w.vault, "hook", "webhook", "http://a.test", "token")
	const url = "http://a.test/"
	for want, in := range map[string]args{
		"GET /|||":                             {"url": url},
		`POST /|application/json||{"n":1}`:     {"url": url, "method": "post", "body": args{"n": 1}},
		`PUT /|application/json||[1]`:          {"url": url, "method": "PUT", "body": "[1]"},
		"PUT /|text/plain; charset=utf-8||a\n": {"url": url, "method": "PUT", "body": "a\n"},
		"PUT /|text/csv||a":                    {"url": url, "method": "PUT", "body": "a", "headers": args{"content-type": "text/csv"}},
		"GET /v1/items?a=1||Bearer token|":     {"url": "/items?a=1", "connection": "nas"},
		"GET /x||Bearer token|":                {"url": "http://nas.test/x", "connection": "nas"},
		"private address":                      {"url": "http://nas.test/x"},
		"is not sent to a.test":                {"url": url, "connection": "nas"},
		"is not sent to http://a.test":         {"url": url, "connection": "tls"},
		"needs one of kind http":               {"url": url, "connection": "hook"},
		"there are: hook (webhook)":            {"url": url, "connection": "typo"},
		`no method "CONNECT"`:                  {"url": url, "method": "CONNECT"},
		`"host" cannot be set`:                 {"url": url, "headers": args{"host": "b.test"}},
		"holds a line break":                   {"url": url, "headers": args{"A": "1\r\nB: 2"}},
	} {
		if out, err := w.run("http_request", in); out["text"] != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%v: %v, %v; want %s", in, out, err, want)
		}
	}
	if !w.host.Concealed("token") {
		t.Error("the secret is not masked")
	}
	w.call.MaxValue = 1
	_, err := w.run("http_request", args{"url": url, "method": "POST"})
	if e, ok := errors.AsType[*tools.TransientError](err); !ok || e.NeverBegan {
		t.Errorf("a write whose reply is too large is reported as not done: %v", err)
	}
}

func TestRequestAssessment(t *testing.T) {
	w := newWorld(t)
	connectiontest.Add(t, w.vault, "nas", "http", "http://10.0.0.1", "token")
	for in, want := range map[string]string{
		`{"url": "a.org", "method": "head"}`:    "read [a.org] ",
		`{"url": "a.org", "method": "OPTIONS"}`: "once [a.org] ",
		`{"url": "REF", "method": "REF"}`:       "once [REF] ",
		`{"url": "REF", "connection": "nas"}`:   "read [10.0.0.1] data from 10.0.0.1",
		`{"url": "/a", "connection": "REF"}`:    "read [REF] data from REF",
	} {
		a, err := w.assess("http_request", strings.ReplaceAll(in, "REF", tools.Unknown))
		got := strings.ReplaceAll(fmt.Sprintf("%s %v %s", a.Effect, a.Targets, a.Private), tools.Unknown, "REF")
		if err != nil || got != want || a.Effect.Writes() != (a.Irreversible != "") {
			t.Errorf("%s: %+v, %v", in, a, err)
		}
	}
}
