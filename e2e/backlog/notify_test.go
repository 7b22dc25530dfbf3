package backlog

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
)

// phone receives notifications, each as its query and body.
type phone struct {
	mu       sync.Mutex
	messages []string
}

func startWithPhone(t *testing.T, kind string) (*harness.Server, *phone) {
	p := &phone{}
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.messages = append(p.messages, query+" "+string(body))
	}))
	t.Cleanup(service.Close)
	s := harness.Start(t)
	s.Call("POST /api/connections", object{"name": "phone", "kind": kind, "url": service.URL + "/topic"}).Want(http.StatusCreated)
	return s, p
}

func (p *phone) has(texts ...string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.messages, func(message string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(message, text) })
	})
}

func (p *phone) await(t *testing.T, texts ...string) {
	t.Helper()
	harness.Eventually(t, "a notification with "+strings.Join(texts, " and "), func() bool { return p.has(texts...) })
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"ntfy", "webhook"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s, phone := startWithPhone(t, kind)
			s.Run(`{steps: [{id: n, tool: notify, args: {text: "Café at ${{ 4 + 5 }}", connection: phone}}]}`).Is(machine.Succeeded)
			if !phone.has("Café at 9") {
				t.Error("the step succeeded and nothing arrived")
			}

			// Each is blocked until its stream is open, so that it is watched from the start.
			gate := s.Submit(object{"goal": "Gate", "claimable": true})
			watched := s.Submit(object{"goal": "Watched", "plan": s.Plan(sum), "blocked_by": []string{gate.ID}})
			stream := watched.Follow()
			stream.Until("task.created")
			s.Call("POST "+gate.Path()+"/complete", object{"claim": claim(s.Client, "default", "1m").Field("claim")}).Want(http.StatusOK)
			stream.Until("decision.opened")
			s.AddUser("bob", "member").Submit(object{"goal": "Of bob", "plan": s.Plan(sum)})

			waits := s.Submit(object{"goal": "Add it up", "plan": s.Plan(sum)})
			fails := s.Submit(object{"goal": "Read the file", "plan": s.Plan(broken), "approve": true})
			phone.await(t, "A task waits for you", "Add it up", s.URL+"/#/tasks/"+waits.ID)
			phone.await(t, "A task failed", "Read the file", s.URL+"/#/tasks/"+fails.ID)
			for _, unwanted := range []string{"Watched", "Gate", "Of bob", "missing.txt"} {
				if phone.has(unwanted) {
					t.Errorf("a notification holds %q", unwanted)
				}
			}
		})
	}
}

func TestAnAgentThatCannotDecideIsNotWatching(t *testing.T) {
	t.Parallel()
	s, phone := startWithPhone(t, "webhook")
	bot := s.AddToken("admin", "bot", false)
	gate := bot.Submit(object{"goal": "Gate", "claimable": true})
	own := bot.Submit(object{"goal": "Of the bot", "plan": s.Plan(sum), "blocked_by": []string{gate.ID}})
	own.Follow().Until("task.created")
	bot.Follow("/api/events", "0").Until("task.created")
	s.Call("POST "+gate.Path()+"/complete", object{"claim": claim(s.Client, "default", "1m").Field("claim")}).Want(http.StatusOK)
	s.Submit(object{"goal": "Of the owner", "plan": s.Plan(broken), "approve": true})
	phone.await(t, "A task waits for you", own.ID)
	phone.await(t, "A task failed", "Of the owner")
}
