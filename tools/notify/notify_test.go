package notify_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"errand/tools"
	"errand/tools/connection/connectiontest"
	"errand/tools/guard/guardtest"
	"errand/tools/notify"
	"errand/tools/tooltest"
)

func TestNotify(t *testing.T) {
	ctx, network := t.Context(), guardtest.New(t)
	got := make(chan string, 10)
	network.At("push.test", "10.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/a-secret-address" {
			http.Error(w, "no handler for "+r.URL.Path, http.StatusBadGateway)
			return
		}
		got <- fmt.Sprintf("%s|%s|%s", r.URL, r.Header.Get("Authorization"), body)
	})
	vault, _ := connectiontest.NewVault(t)
	n := notify.New(network.Guard, vault)
	call, _ := tooltest.NewCall(t)
	m := notify.Message{Title: "Prêt\n", Text: "Decide", Link: "http://e/1"}
	expect := func(err error, want string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if sent := <-got; sent != want {
			t.Errorf("sent %s, want %s", sent, want)
		}
	}

	if err := n.Tell(ctx, "admin", m); !errors.Is(err, notify.ErrNoConnection) || n.Tool().Unavailable(ctx, call.Env) == "" {
		t.Errorf("with no connection: %v", err)
	}
	connectiontest.Add(t, vault, "hook", "webhook", "http://push.test/hook", "")
	expect(n.Tell(ctx, "admin", m), `/hook||{"title":"Prêt\n","text":"Decide\nhttp://e/1","link":"http://e/1"}`)

	connectiontest.Add(t, vault, "broken", "webhook", "http://push.test/a-secret-address", "")
	if err := n.Tell(ctx, "admin", m); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
	_, err := tooltest.Run(ctx, n.Tool(), call, map[string]string{"text": "Hi", "connection": "broken"})
	if e, ok := errors.AsType[*tools.TransientError](err); !ok || e.NeverBegan {
		t.Errorf("after a 502 it may have been sent: %v", err)
	}

	connectiontest.Add(t, vault, "phone", "ntfy", "http://push.test/topic", "tk")
	expect(n.Tell(ctx, "admin", m), "/topic?click=http%3A%2F%2Fe%2F1&title=Pr%C3%AAt%0A|Bearer tk|Decide")
	_, err = tooltest.Run(ctx, n.Tool(), call, map[string]string{"text": "Hi"})
	expect(err, "/topic|Bearer tk|Hi")
	_, err = vault.Test(ctx, "admin", "phone")
	expect(err, "/topic?title=Errand|Bearer tk|This is a test of the connection phone.")

	bound, _ := n.Tool().Sketch([]byte(`{"text": "` + tools.Unknown + `"}`))
	if a, err := bound.Assess(ctx, call.Env); fmt.Sprintf("%v %v %v", a.Effect, a.Needs, a.Sends) != "once [{notify phone}] [push.test]" {
		t.Errorf("%+v, %v", a, err)
	}
}
