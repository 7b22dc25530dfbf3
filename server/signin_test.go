package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"errand/permissions/accounts"
	"errand/store/storetest"
)

func (h *harness) linkBody(user string) string {
	_, code, _ := strings.Cut(h.call("admin", "POST /api/users/"+user+"/link", "").want(201).field("url"), "/#signin=")
	return `{"code": "` + code + `"}`
}

func (r *response) cookie() *http.Cookie {
	r.t.Helper()
	c, err := http.ParseSetCookie(r.want(204).Header().Get("Set-Cookie"))
	if err != nil {
		r.t.Fatal(err)
	}
	return c
}

func (r *response) session() string { return sessionCookie + "=" + r.cookie().Value }

func TestALinkSignsInOnce(t *testing.T) {
	h := newHarness(t)
	link := h.linkBody("ann")
	c := h.call("", "POST /signin", link).cookie()
	if !c.HttpOnly || c.SameSite != http.SameSiteStrictMode || c.Secure {
		t.Errorf("cookie: %v", c)
	}
	h.call("", "POST /signin", link).want(401)
	session := c.Name + "=" + c.Value
	h.call("", "GET /api/me", "", "Cookie", session).want(200, `"name":"ann"`, `"can_approve":true`)
	h.call("", "GET /api/me", "", "Cookie", session, "Authorization", "Basic cHJveHk6cHc=").want(200)
	h.call("", "GET /api/me", "", "Authorization", "Bearer "+c.Value).want(401)
	h.call("", "POST /signin", `{"code": "`+h.tokens["ann"]+`"}`).want(401)
	h.call("ann", "GET /api/users/ann/tokens", "").want(200).lacks(`"/`)
	h.call("", "POST /signout", "", "Cookie", session).want(204)
	h.call("", "GET /api/me", "", "Cookie", session).want(401)
}

func TestLinksAndSessionsExpire(t *testing.T) {
	storetest.OnFakeClock(t, func(t *testing.T) {
		h := newHarness(t)
		link, session := h.linkBody("ann"), h.call("", "POST /signin", h.linkBody("ann")).session()
		time.Sleep(accounts.LinkLife)
		h.call("", "POST /signin", link).want(401)
		h.call("", "GET /api/me", "", "Cookie", session).want(200)
		time.Sleep(accounts.SessionLife)
		h.call("", "GET /api/me", "", "Cookie", session).want(401)
	})
}

func TestOnlyThePageMayUseASession(t *testing.T) {
	h := newHarnessWith(t, Config{PublicURL: "https://errand.example.org"})
	h.call("", "POST /signin", h.linkBody("ann"), "Origin", "https://other.example").want(403)
	c := h.call("", "POST /signin", h.linkBody("ann"), "Origin", "https://errand.example.org").cookie()
	if !c.Secure {
		t.Error("the cookie is not Secure behind https")
	}
	for _, route := range []string{"GET /api/me", "PATCH /api/me"} {
		for header, status := range map[[2]string]int{
			{"Sec-Fetch-Site", "same-origin"}: 200, {"Origin", "http://127.0.0.1:8420"}: 200, {"Origin", "https://errand.example.org"}: 200,
			{"Sec-Fetch-Site", "same-site"}: 403, {"Sec-Fetch-Site", "cross-site"}: 403, {"Origin", "http://127.0.0.1:3000"}: 403, {"Origin", "null"}: 403,
		} {
			t.Log(header)
			h.call("", route, "{}", "Cookie", c.Name+"="+c.Value, header[0], header[1]).want(status)
		}
	}
}

func TestANewPasswordEndsOtherSessions(t *testing.T) {
	h := newHarness(t)
	h.call("", "POST /signin", `{"name": "ann", "password": ""}`).want(401)
	here, there := h.call("", "POST /signin", h.linkBody("ann")).session(), h.call("", "POST /signin", h.linkBody("ann")).session()
	h.call("", "PATCH /api/me", `{"location": "Ghent"}`, "Cookie", here).want(200)
	h.call("", "PATCH /api/me", `{"password": "short"}`, "Cookie", there).want(422, "at least 8")
	h.call("", "PATCH /api/me", `{"password": "caf\u00e9 au lait"}`, "Cookie", here).want(200, `"has_password":true`).lacks("$2")
	h.call("", "GET /api/me", "", "Cookie", here).want(200)
	h.call("", "GET /api/me", "", "Cookie", there).want(401)
	h.call("", "POST /signin", `{"name": " Ann", "password": "cafe\u0301 au lait"}`).want(204)
	h.call("", "POST /signin", `{"name": "ann", "password": "cafe au lait"}`).want(401)
}

func TestFailedSignInsAreLimited(t *testing.T) {
	storetest.OnFakeClock(t, func(t *testing.T) {
		h := newHarness(t)
		for i := range maxFailures {
			h.call("", "POST /signin", h.linkBody("ann")).want(204)
			h.call("", "POST /signin", `{"code": "wrong"}`, "X-Forwarded-For", fmt.Sprint("203.0.113.", i)).want(401)
		}
		link := h.linkBody("ann")
		if wait := h.call("", "POST /signin", link).want(429).Header().Get("Retry-After"); wait != "301" {
			t.Errorf("Retry-After is %q", wait)
		}
		time.Sleep(failureWindow)
		h.call("", "POST /signin", link).want(204)
	})
}

func TestAThrottleCountsEachKey(t *testing.T) {
	var failures throttle
	for i := range maxFailures + 1 {
		if err := failures.take([]string{fmt.Sprint("from ", i), "of ann"}); (err != nil) != (i == maxFailures) {
			t.Errorf("attempt %d: %v", i, err)
		}
	}
	if network("2001:db8::1") != network("2001:db8::2") || network("192.0.2.1") == network("192.0.2.2") {
		t.Error("a client is an IPv6 /64 or one IPv4 address")
	}
}
