package connection_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/store"
	"errand/tools/connection"
	"errand/tools/connection/connectiontest"
	"errand/tools/guard/guardtest"
	"errand/tools/tooltest"
)

const secret = "s3cret-0123456789"

func TestSecretsAreNeitherStoredNorShown(t *testing.T) {
	vault, db := connectiontest.NewVault(t)
	for i, c := range []struct{ kind, url, secret, shown string }{
		{"http", " API.example.org/v1 ", secret + "\r\n", "https://api.example.org/v1"},
		{"http", "https://a.org/v1?key=" + secret, "", "https://a.org/v1?…"},
		{"caldav", "https://ann:" + secret + "@a.org/dav/", "", "https://a.org/dav/"},
		{"ics", "webcal://a.org/" + secret + "/basic.ics", "", "https://a.org/…"},
		{"ntfy", "https://ntfy.sh/" + secret, "", "https://ntfy.sh/…"},
		{"webhook", "https://a.org/?code=" + secret, "", "https://a.org/…"},
		{"sftp", "ann@a.org:22/srv", secret, "sftp://a.org/srv"},
		{"brave", "", secret, "https://api.search.brave.com"},
	} {
		name := fmt.Sprint("c", i)
		connectiontest.Add(t, vault, name, c.kind, c.url, c.secret)
		vault.OnTest(c.kind, func(_ context.Context, a *connection.Access) error { return fmt.Errorf("%s %s", a.Endpoint, a.Secret) })
		call, host := tooltest.NewCall(t)
		_, a, err := vault.Use(t.Context(), call, name)
		if err != nil || a.URL != c.shown || !strings.Contains(a.Endpoint.String()+a.Secret, secret) {
			t.Fatalf("%v: %+v, %v", c, a, err)
		}
		if !host.Concealed(secret) && !host.Concealed(a.Endpoint.Path) {
			t.Errorf("%v is not masked", c)
		}
		row, _ := db.Connection(t.Context(), "admin", name)
		result, _ := vault.Test(t.Context(), "admin", name)
		encoded, _ := json.Marshal(a)
		if all := fmt.Sprintf("%+v %+v %+v %s", row, result, a, encoded); strings.Contains(all, secret) || result.Error == "" {
			t.Errorf("%v shows: %s", c, all)
		}
	}
}

func TestASecretStaysWithItsHost(t *testing.T) {
	vault, _ := connectiontest.NewVault(t)
	ctx := t.Context()
	connectiontest.Add(t, vault, "hook", "webhook", "https://a.org/topic", secret)
	for _, url := range []string{"https://b.org/topic", "https://a.org:8443/topic", "http://a.org/topic"} {
		if _, err := vault.Change(ctx, "admin", "hook", connection.Fields{URL: &url}); !errors.Is(err, connection.ErrInvalid) {
			t.Errorf("%s: %v", url, err)
		}
	}
	if _, err := vault.Change(ctx, "admin", "hook", connection.Fields{URL: new("https://a.org/…"), Header: new("X-Key")}); err != nil {
		t.Fatal(err)
	}
	_, a, err := vault.Open(ctx, "admin", "hook")
	if err != nil || a.Endpoint.Path != "/topic" {
		t.Fatalf("sending back the shown address lost the real one: %v", err)
	}
	for url, want := range map[string]string{"https://A.org/x": secret, "http://a.org": "", "https://sub.a.org": ""} {
		req, _ := http.NewRequest(http.MethodGet, url, nil)
		if a.Authorize(req); req.Header.Get("X-Key") != want {
			t.Errorf("%s got %v", url, req.Header)
		}
	}
	if err := vault.SetPin(ctx, a, "key of a"); err != nil {
		t.Fatal(err)
	}
	c, err := vault.Change(ctx, "admin", "hook", connection.Fields{URL: new("https://b.org/t"), Secret: new("other")})
	if err != nil || c.Host != "b.org" || c.Pin != "" {
		t.Errorf("%+v, %v", c, err)
	}
	if err := vault.SetPin(ctx, a, "key of a"); !errors.Is(err, store.ErrConflict) {
		t.Errorf("a late pin: %v", err)
	}
}

func TestConnectionsBelongToOneUser(t *testing.T) {
	vault, db := connectiontest.NewVault(t)
	ctx, n := t.Context(), guardtest.New(t)
	connectiontest.Add(t, vault, "nas", "http", "http://10.0.0.1", secret)
	if _, _, err := vault.Open(ctx, "member", "nas"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("another's connection: %v", err)
	}
	for user, want := range map[string]error{"member": nil, "admin": store.ErrConflict} {
		if _, err := vault.Add(ctx, user, "nas", "http", connection.Fields{URL: new("http://10.0.0.1")}); !errors.Is(err, want) {
			t.Errorf("%s: %v", user, err)
		}
		admits, _, err := vault.Open(ctx, user, "nas")
		if err != nil || n.Private(admits, "10.0.0.1:80") != (user == "admin") || n.Private(admits, "10.0.0.1:81") {
			t.Errorf("%s has the wrong private hosts: %v", user, err)
		}
	}
	if err := db.DeleteUser(ctx, "member"); err != nil {
		t.Fatal(err)
	}
	if err := vault.Delete(ctx, "member", "nas"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a connection outlived its owner: %v", err)
	}
}

func TestBadInputIsRefusedWithoutRepeatingIt(t *testing.T) {
	vault, _ := connectiontest.NewVault(t)
	for _, c := range [][4]string{
		{"a b", "http", "a.org"}, {"a", "ftp", "a.org"}, {"a", "http", ""}, {"a", "sftp", "https://a.org"}, {"a", "ntfy", "ntfy.sh"},
		{"a", "tavily", ""}, {"a", "ics", "https://a.org/%zz" + secret}, {"a", "http", "a.org", "X-Key: " + secret},
	} {
		_, err := vault.Add(t.Context(), "admin", c[0], c[1], connection.Fields{URL: &c[2], Header: &c[3]})
		if !errors.Is(err, connection.ErrInvalid) || strings.Contains(err.Error(), secret) {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestKey(t *testing.T) {
	dir := t.TempDir()
	first, _ := connection.LoadKey(dir)
	again, err := connection.LoadKey(dir)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(dir, connection.KeyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	sealed := first.Seal("model", secret)
	if got, err := again.Open("model", sealed); got != secret {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := again.Open("other", sealed); err == nil {
		t.Error("a secret opened under another label")
	}

	vault, db := connectiontest.NewVault(t)
	connectiontest.Add(t, vault, "api", "http", "a.org", secret)
	vault = connection.NewVault(db, first)
	if _, _, err := vault.Open(t.Context(), "admin", "api"); err == nil || !strings.Contains(err.Error(), connection.KeyFile) {
		t.Errorf("with a lost key: %v", err)
	}
	if _, err := vault.Change(t.Context(), "admin", "api", connection.Fields{Secret: new("new")}); err != nil {
		t.Errorf("entering the secret again: %v", err)
	}
}
