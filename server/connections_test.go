package server

import (
	"context"
	"errors"
	"testing"

	"errand/store"
	"errand/tools/connection"
)

func TestConnections(t *testing.T) {
	h := newHarness(t)
	key, err := connection.LoadKey(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	vault := connection.NewVault(h.db, key)
	vault.OnTest(connection.HTTP, func(_ context.Context, a *connection.Access) error {
		if a.Secret != "hunter3" {
			return errors.New("wrong key " + a.Secret)
		}
		return nil
	})
	connectionRoutes(h.api, vault)
	const api, one = `{"name": "api", "kind": "http", "url": "https://a.test/v1", "secret": "hunter2"}`, " /api/connections/api"

	h.call("ann", "POST /api/connections", api).want(201, `"url":"https://a.test/v1"`).lacks("hunter")
	h.call("ann", "POST /api/connections", api).want(409)
	h.call("ann", "POST /api/connections", `{"name": "b", "kind": "ftp", "secret": "hunter2"}`).want(422).lacks("hunter")
	h.call("ann", "POST /api/connections", `{"name": "b", "kind": "ics", "url": "https://a.test/hunter2.ics"}`).want(201)
	h.call("ann", "GET /api/connections", "").want(200, `"api"`, `"ics"`).lacks("hunter")
	h.call("ann", "POST"+one+"/test", "").want(200, `"ok":false`, "wrong key").lacks("hunter")
	h.call("ann", "PATCH"+one, `{"url": "https://b.test"}`).want(422, "enter it again")
	h.call("ann", "PATCH"+one, `{"url": "https://b.test", "secret": "hunter3"}`).want(200, `"host":"b.test"`).lacks("hunter")
	h.call("ann", "POST"+one+"/test", "").want(200, `"ok":true`)

	h.addToken("agent", store.Token{User: "ann", Name: "agent"})
	for route, body := range map[string]string{"PATCH" + one: "{}", "DELETE" + one: "", "POST" + one + "/test": ""} {
		h.call("admin", route, body).want(404)
		h.call("agent", route, body).want(403)
	}
	h.call("agent", "POST /api/connections", api).want(403)
	h.call("admin", "GET /api/connections", "").want(200, `"items":[]`)
	h.call("admin", "POST /api/rules", `{"subject": "user:ann", "workspace": "*", "action": "http_request", "resource": "b.test", "effect": "deny"}`).want(201)
	h.call("ann", "POST"+one+"/test", "").want(403)
	h.call("ann", "DELETE"+one, "").want(204)
	h.call("ann", "GET"+one, "").want(404)
}
