package server

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/store"
)

// managing lists calls that could give a token more than it has.
var managing = map[string]string{
	"POST /api/users":                   `{"name": "cy", "role": "admin"}`,
	"PATCH /api/users/ann":              `{"role": "admin"}`,
	"DELETE /api/users/bob":             ``,
	"POST /api/users/admin/tokens":      `{"name": "more"}`,
	"DELETE /api/users/bob/tokens/test": ``,
	"POST /api/users/admin/link":        ``,
	"POST /api/groups":                  `{"name": "g"}`,
	"PATCH /api/groups/g":               `{"members": []}`,
	"DELETE /api/groups/g":              ``,
	"POST /api/workspaces":              `{"name": "w", "path": "w"}`,
	"PATCH /api/workspaces/w":           `{"members": []}`,
	"DELETE /api/workspaces/w":          ``,
	"POST /api/rules":                   `{}`,
	"PATCH /api/rules/default-members":  `{"action": "*"}`,
	"DELETE /api/rules/default-members": ``,
}

func TestOnlyAnUnlimitedAdminManages(t *testing.T) {
	h := newHarness(t)
	h.addToken("unapproving", store.Token{User: "admin", Name: "a"})
	h.addToken("ruled", store.Token{User: "admin", Name: "b", CanApprove: true})
	h.call("admin", "POST /api/rules", `{"subject": "token:b", "action": "shell", "resource": "*", "effect": "deny"}`).want(201)
	for route, body := range managing {
		h.call("", route, body).want(401)
		for _, as := range []string{"ann", "vic", "unapproving", "ruled"} {
			h.call(as, route, body).want(403)
		}
	}
	for _, route := range []string{"GET /api/users", "GET /api/users/bob", "GET /api/users/bob/tokens", "GET /api/groups", "GET /api/rules"} {
		h.call("ann", route, "").want(403)
		h.call("unapproving", route, "").want(200)
	}
	for _, as := range []string{"unapproving", "ruled"} {
		h.call(as, "PATCH /api/me", `{"approve": true}`).want(403)
		h.call(as, "PATCH /api/me", `{"password": "long enough"}`).want(403)
		h.call(as, "PATCH /api/me", `{"location": "Ghent"}`).want(200)
	}
	h.call("ruled", "DELETE /api/users/admin/tokens/b", "").want(204)
}

func TestATokenMakesNothingThatOutlivesIt(t *testing.T) {
	h := newHarness(t)
	end := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	h.tokens["brief"] = h.call("ann", "POST /api/users/ann/tokens", `{"name": "My laptop", "can_approve": true, "expires": "`+end+`"}`).want(201).field("token")
	h.call("brief", "POST /api/users/ann/tokens", `{"name": "child"}`).want(201, end)
	h.call("brief", "POST /api/users/ann/tokens", `{"name": "late", "expires": "2999-01-01T00:00:00Z"}`).want(403)
	h.call("brief", "POST /api/users/ann/link", "").want(403)
	h.call("brief", "PATCH /api/me", `{"password": "long enough"}`).want(403)
	h.call("ann", "POST /api/users/ann/tokens", `{"name": "child"}`).want(409)
	h.call("ann", "POST /api/users/ann/tokens", `{"name": "old", "expires": "2001-01-01T00:00:00Z"}`).want(422)
	h.call("admin", "POST /api/users/zed/tokens", `{"name": "x"}`).want(404)
	h.call("ann", "GET /api/users/ann/tokens", "").want(200, "My laptop").lacks(h.tokens["brief"], "hash")
	h.call("ann", "DELETE /api/users/ann/tokens/My%20laptop", "").want(204)
	h.call("brief", "GET /api/me", "").want(401)
}

func TestUsersAndTheirProfiles(t *testing.T) {
	h := newHarness(t)
	h.call("admin", "POST /api/users", `{"name": "cy", "max_running": 2}`).want(201, `"role":"member"`, `"max_running":2`, `"approve":false`)
	h.call("admin", "POST /api/users", `{"name": "cy"}`).want(409, "cy")
	for _, name := range []string{"", "../x", "Cy", "default", "a:b", "cy."} {
		h.call("admin", "POST /api/users", `{"name": "`+name+`"}`).want(422)
	}
	h.call("admin", "PATCH /api/users/admin", `{"role": "member"}`).want(409, "last admin")
	h.call("admin", "DELETE /api/users/admin", "").want(409, "last admin")
	for _, approve := range []string{`"reads"`, `true`, `false`} {
		h.call("ann", "PATCH /api/me", `{"approve": `+approve+`}`).want(200, `"approve":`+approve)
	}
	h.call("ann", "PATCH /api/me", `{"timezone": "Asia/Tokyo", "work_start": "8:30", "work_days": ["sun"]}`).want(200, `"08:30"`, `"effective_timezone":"Asia/Tokyo"`)
	for _, bad := range []string{`"role": "admin"`, `"max_running": 0`, `"approve": "all"`, `"timezone": "Mars"`, `"work_end": "08:00"`, `"work_days": ["Monday"]`} {
		h.call("ann", "PATCH /api/me", "{"+bad+"}").want(422)
	}
	if days := h.dir.View().User("ann").Days; !slices.Equal(days, []time.Weekday{time.Sunday}) {
		t.Errorf("days: %v", days)
	}
	var names []string
	for page := (List[store.User]{Next: "."}); page.Next != ""; {
		h.call("admin", "GET /api/users?limit=2&cursor="+page.Next, "").want(200).into(&page)
		for _, u := range page.Items {
			names = append(names, u.Name)
		}
	}
	if got := strings.Join(names, " "); got != "admin ann bob cy vic" {
		t.Errorf("pages hold %s", got)
	}
}

func TestSharingAWorkspaceAndExplainingItsRules(t *testing.T) {
	h := newHarness(t)
	h.call("admin", "POST /api/groups", `{"name": "family", "members": ["ann"]}`).want(201, `["ann"]`)
	h.call("admin", "POST /api/workspaces", fmt.Sprintf(`{"name": "home", "path": %q, "members": ["group:family"]}`, filepath.Join(t.TempDir(), "home"))).want(201)
	h.call("ann", "GET /api/workspaces", "").want(200, `"home"`, `"ann"`).lacks(`"bob"`)
	h.call("ann", "GET /api/workspaces/default", "").want(200, `"name":"ann"`)
	h.call("bob", "GET /api/workspaces/home", "").want(404)
	h.call("admin", "GET /api/workspaces/ann", "").want(404)
	h.call("admin", "PATCH /api/workspaces/ann", `{"members": ["admin"]}`).want(422)

	id := h.call("admin", "POST /api/rules", `{"subject": "group:family", "workspace": "home", "action": "web_*", "resource": "Example.ORG", "effect": "ask"}`).want(201).field("id")
	check := `{"workspace": "home", "action": "web_fetch", "resource": "https://example.org/a"}`
	h.call("ann", "POST /api/rules/check", check).want(200, `"effect":"ask"`, id)
	h.call("bob", "POST /api/rules/check", `{"user": "ann", "action": "shell"}`).want(403)
	h.call("admin", "POST /api/rules/check", `{"user": "vic", "action": "shell"}`).want(200, "no rule allows")

	if err := h.policy.Grant(t.Context(), "ann", "home", "web_fetch", "example.org"); err != nil {
		t.Fatal(err)
	}
	grant := h.policy.Grants("ann")[0].ID
	h.call("ann", "POST /api/rules/check", check).want(200, `"effect":"allow"`, grant)
	h.call("bob", "GET /api/grants", "").want(200, `"items":[]`)
	h.call("bob", "DELETE /api/grants/"+grant, "").want(404)
	h.call("ann", "DELETE /api/grants/"+grant, "").want(204)
	h.call("ann", "POST /api/rules/check", check).want(200, `"effect":"ask"`)
	h.call("admin", "PATCH /api/rules/"+id, `{"effect": "deny"}`).want(200)
	h.call("ann", "POST /api/rules/check", check).want(200, `"effect":"deny"`)
	h.call("admin", "DELETE /api/rules/"+id, "").want(204)
	h.call("ann", "POST /api/rules/check", check).want(200, "default-members")
	h.call("admin", "PATCH /api/groups/family", `{"members": []}`).want(200)
	h.call("ann", "POST /api/rules/check", check).want(200, "not a member")
}
