package server

import (
	"net/url"
	"testing"

	"errand/store"
	"errand/tools/memory"
)

func TestMemory(t *testing.T) {
	h := newHarness(t)
	memoryRoutes(h.api, h.db)
	h.call("ann", "POST /api/memory", `{"key": "diet", "value": {"no": "peanuts", "id": 9007199254740993}}`).want(201, `"version":1`, `"author":"ann"`)
	h.call("ann", "GET /api/memory/diet", "").want(200, `"value":{"id":9007199254740993,"no":"peanuts"}`)
	h.call("ann", "PUT /api/memory/diet", `{"value": "fish", "if_version": 2}`).want(409, "at version 1")
	h.call("ann", "PUT /api/memory/diet", `{"value": "fish", "if_version": 1}`).want(200, `"version":2`)
	h.call("ann", "POST /api/memory", `{"key": "diet"}`).want(422)
	h.call("ann", "PUT /api/memory/diet", `{}`).want(422)
	h.call("ann", "PUT /api/memory/diet", `{"value": null}`).want(200, `"value":null`)
	h.call("ann", "POST /api/memory", `{"key": "", "value": 1}`).want(422, "key is empty")
	next := h.call("ann", "GET /api/memory/diet/versions?limit=2", "").want(200, "fish").lacks("peanuts").field("next")
	h.call("ann", "GET /api/memory/diet/versions?cursor="+next, "").want(200, "peanuts").lacks("fish")

	h.call("ann", "PUT /api/memory/seen?scope=agent", `{"value": "old fish"}`).want(200, `"agent":"test"`)
	h.call("ann", "PUT /api/memory/seen?scope=agent&agent=digest", `{"value": "new fish"}`).want(200)
	next = h.call("ann", "GET /api/memory?q=fish&limit=1", "").want(200, "new fish").lacks("old fish").field("next")
	h.call("ann", "GET /api/memory?q=fish&cursor="+next, "").want(200, "old fish", `"next":""`).lacks("new fish")
	h.call("ann", "GET /api/memory?scope=agent&agent=test", "").want(200, "old fish").lacks("new fish", "diet")

	for _, other := range []string{"bob", "admin"} {
		h.call(other, "GET /api/memory", "").want(200, `"items":[]`)
		h.call(other, "GET /api/memory?workspace=ann", "").want(404)
		h.call(other, "DELETE /api/memory/diet", "").want(404)
	}
	h.call("vic", "POST /api/memory", `{"key": "a", "value": 1}`).want(403)

	deletion := store.Memory{MemorySpace: store.MemorySpace{Scope: memory.User, Owner: "ann"}, Key: "diet"}
	if _, err := memory.Save(t.Context(), h.db, deletion, nil, ""); err != nil {
		t.Fatal(err)
	}
	h.call("ann", "GET /api/memory", "").want(200).lacks("diet")
	h.call("ann", "GET /api/memory?deleted=true", "").want(200, "diet").lacks("seen")
	h.call("ann", "DELETE /api/memory/diet", "").want(204)
	h.call("ann", "GET /api/memory/diet/versions", "").want(404)
}

func TestALimitedTokenHasOnlyItsOwnAgentMemory(t *testing.T) {
	h := newHarness(t)
	memoryRoutes(h.api, h.db)
	h.addToken("bot", store.Token{User: "ann", Name: "bot"})
	h.call("ann", "PUT /api/memory/k?scope=agent", `{"value": "theirs"}`).want(200)
	h.call("bot", "PUT /api/memory/k?scope=agent&agent=bot", `{"value": "mine"}`).want(200)
	h.call("bot", "GET /api/memory", "").want(200, "mine").lacks("theirs")
	for _, route := range []string{"GET /api/memory", "GET /api/memory/k", "GET /api/memory/k/versions", "PUT /api/memory/k", "DELETE /api/memory/k"} {
		h.call("bot", route+"?scope=agent&agent=test", `{"value": 1}`).want(403, "no other agent")
	}
	h.call("ann", "GET /api/memory", "").want(200, "mine", "theirs")
}

func TestMemoryKeysInPaths(t *testing.T) {
	h := newHarness(t)
	memoryRoutes(h.api, h.db)
	for _, key := range []string{"notes/a b", "100%", "a%2Fb", "50%/é?"} {
		h.call("ann", "POST /api/memory", `{"key": "`+key+`", "value": 1}`).want(201)
		h.call("ann", "GET /api/memory/"+url.PathEscape(key), "").want(200, key)
		h.call("ann", "GET /api/memory/"+url.PathEscape(key)+"/versions", "").want(200, key)
		h.call("ann", "GET /api/memory/"+url.PathEscape(key)+"/other", "").want(404)
	}
}

func TestWorkspaceMemory(t *testing.T) {
	h := newHarness(t)
	memoryRoutes(h.api, h.db)
	team := store.Workspace{Name: "team", Path: t.TempDir(), Owner: "admin"}
	if err := h.dir.AddWorkspace(t.Context(), team, []string{"ann", "bob"}); err != nil {
		t.Fatal(err)
	}
	const path = "/api/memory/wifi?scope=workspace&workspace=team"
	h.call("ann", "PUT "+path, `{"value": "guest"}`).want(200)
	h.call("bob", "GET "+path, "").want(200, `"author":"ann"`)
	h.call("admin", "POST /api/rules", `{"subject": "user:bob", "workspace": "*", "action": "memory_query", "resource": "workspace", "effect": "deny"}`).want(201)
	h.call("bob", "GET /api/memory?workspace=team", "").want(200).lacks("guest")
	h.call("bob", "GET /api/memory?workspace=team&scope=workspace", "").want(403)
}
