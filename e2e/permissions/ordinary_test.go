package permissions

import (
	"net/http"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
)

func TestOrdinaryRequestsAskNothingBeyondThePlan(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "Rain all day")
	for _, c := range []struct {
		goal string
		// look comes before the plan, and then after it.
		look, then []modeltest.Reply
		plan       string
		// says is in the plan's summary, and done in what the user has or has sent afterwards.
		says, done string
	}{
		{
			goal: "Compare what you can find, and save it",
			plan: steps(results, `{id: pages, tool: web_fetch, for_each: "${{ text.results }}", args: {url: "${{ item.url }}"}}`,
				`{id: table, tool: think, args: {prompt: Compare, input: "${{ pages }}"}}`, `{id: save, tool: file_write, args: {path: best.md, content: "${{ table.text }}"}}`),
			then: []modeltest.Reply{modeltest.Text("One is best")}, says: `"may open any site that it finds"`, done: "best.md: One is best",
		},
		{
			goal: "Save a page that has moved",
			plan: steps(`{id: text, tool: web_fetch, args: {url: SITE/moved}}`, `{id: save, tool: file_write, args: {path: "page.md", content: "${{ text.text }}"}}`),
			says: "contacts SITEHOST", done: "page.md: Rain all day",
		},
		{
			goal: "File my inbox",
			plan: steps(fileName, `{id: m, tool: file_move, for_each: "${{ text.entries }}", within: ["inbox/*", "archive/**"],
    args: {moves: [{from: "${{ item.path }}", to: "archive/${{ item.path }}"}]}}`),
			says: "anything that matches inbox/* or archive/**", done: "archive/inbox/",
		},
		{
			goal: "Mend my list", look: []modeltest.Reply{modeltest.Call("file_read", object{"path": "notes/todo.md"})},
			plan: steps(`{id: e, tool: file_edit, args: {path: notes/todo.md, old: Nothing, new: Milk}}`), says: "edits notes/todo.md", done: "todo.md: Milk",
		},
		{
			goal: "Book lunch when I am free",
			plan: steps(`{id: free, tool: calendar_free, args: {from: "2030-01-08", to: "2030-01-09", duration: 1h}}`,
				`{id: book, tool: calendar_create, args: {summary: Lunch, start: "${{ free.slots[0].start }}", end: "${{ free.slots[0].end }}"}}`),
			says: "adds an event to the calendar", done: "Lunch",
		},
		{
			goal: "Send my day to my phone", plan: steps(invitation, `{id: tell, tool: notify, args: {connection: phone, text: "${{ text.events[0].start }}"}}`),
			says: "sends calendar data to SITEHOST", done: "2030-01-07",
		},
		{
			goal: "Look up the weather where I live", look: []modeltest.Reply{modeltest.Call("memory_query", object{"query": "pin"})},
			plan: steps(`{id: s, tool: web_search, args: {query: weather}}`, `{id: p, tool: web_fetch, args: {url: "${{ s.results[1].url }}"}}`),
			says: "sends memory to SITEHOST", done: "/two",
		},
		{
			goal: "Post my list to the tracker",
			plan: steps(`{id: list, tool: file_read, args: {path: notes/todo.md}}`,
				`{id: post, tool: http_request, args: {method: POST, connection: api, url: SITE/items, body: "${{ list.text }}"}}`),
			says: "a request cannot be taken back", done: "Nothing\n",
		},
		{
			goal: "Close ticket 7 and remember what was open",
			plan: steps(mcpResult, `{id: c, tool: desk__close, args: {user: USER, id: 7}}`, `{id: m, tool: memory_store, args: {key: open, value: "${{ text.text }}"}}`),
			says: "cannot undo what the MCP server desk does", done: "desk close /USER/7",
		},
		{
			goal: "Research it and keep notes",
			plan: steps(`{id: box, tool: agent, args: {goal: Research, tools: [web_search, web_fetch, file_write]}, within: ["file_write:notes/*"]}`),
			then: []modeltest.Reply{
				modeltest.Call("web_search", object{"query": "rain"}), modeltest.Call("web_fetch", object{"url": w.site + "/rain/"}),
				modeltest.Call("file_write", object{"path": "notes/rain.md", "content": "Wet"}),
				modeltest.Call("task_completed", object{"success": true, "summary": "Noted"}),
			},
			says: "anything that matches file_write:notes/*", done: "rain.md: Wet",
		},
	} {
		t.Run(c.goal, func(t *testing.T) {
			t.Parallel()
			s := w.scene(t, "admin")
			s.plant()
			s.connect("phone", "webhook", "SITE/phone", "")
			model := s.replies(append(append(c.look, s.propose(c.plan)), c.then...)...)
			task := s.Submit(object{"goal": c.goal, "model": model}).Wait()
			s.shows(task.Decision("plan"), c.says)
			task.Approve().Is(machine.Succeeded)
			if after := s.belongings() + s.heard("site"); !strings.Contains(after, s.fill(c.done)) {
				t.Errorf("%q is missing from\n%s", c.done, after)
			}
			if events := s.Call("GET "+task.Path()+"/events", nil).Want(http.StatusOK).Body; strings.Count(string(events), "event: decision.opened") != 1 {
				t.Errorf("more than the plan was asked: %s", events)
			}
		})
	}
}
