package executor_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"errand/e2e/harness"
)

func note(c *harness.Client, goal, answer string) *harness.Task {
	plan := chain(1)
	plan["result"] = answer
	return c.Submit(object{"goal": goal, "plan": plan, "approve": true}).Wait().Is("succeeded")
}

func page(c *harness.Client, query string) (goals []string, next string) {
	var list struct {
		Items []struct{ Goal string }
		Next  string
	}
	c.Call("GET /api/tasks?"+query, nil).Want(http.StatusOK).Into(&list)
	for _, task := range list.Items {
		goals = append(goals, task.Goal)
	}
	return goals, list.Next
}

func TestPagingMissesNothingWhileTasksArrive(t *testing.T) {
	s, _ := start(t)
	var want []string
	for i := range 7 {
		want = slices.Insert(want, 0, note(s.Client, fmt.Sprint("task ", i), "").Goal)
	}
	got, next := page(s.Client, "limit=3")
	for next != "" {
		note(s.Client, "a newer one", "")
		var more []string
		more, next = page(s.Client, "limit=3&cursor="+next)
		got = append(got, more...)
	}
	same(t, "the pages", got, want)
}

func TestSearch(t *testing.T) {
	s, _ := start(t)
	note(s.Client, "Book a café", "The tables are full")
	note(s.Client, "Booking flights", "None found")
	note(s.AddUser("bob", "member"), "Book a table", "")
	for words, want := range map[string][]string{
		"book": {"Booking flights", "Book a café"}, "CAFE table": {"Book a café"}, "flights table": nil, `" OR owner:* NEAR(`: nil,
	} {
		got, _ := page(s.Client, "q="+url.QueryEscape(words))
		same(t, "the tasks with "+words, got, want)
	}
}

func TestDeletingErases(t *testing.T) {
	s, _ := start(t)
	kept := note(s.Client, "a task to keep", "")
	s.Write("a.md", "wombatbefore")
	s.Write("b.md", strings.Repeat("wombatoutput ", 10_000))
	task := s.Submit(object{"goal": "wombatgoal", "plan": s.Plan(`
steps: [{id: read, tool: file_read, args: {path: b.md}}, {id: write, tool: file_write, args: {path: a.md, content: wombatargument}}]
result: wombatanswer`)}).Wait()
	s.Call("DELETE "+task.Path(), nil).Want(http.StatusConflict, "cancel it first")
	task.Approve().Is("succeeded")
	found, _ := page(s.Client, "q=wombatgoal")
	same(t, "the search", found, []string{"wombatgoal"})
	// Its goal is also the title of its conversation, which goes on.
	s.Submit(object{"goal": "a follow-up", "plan": chain(1), "approve": true, "conversation": task.Conversation}).Wait().Is("succeeded")
	found, _ = page(s.Client, "q=wombatgoal")
	same(t, "the search with a later task", found, []string{"wombatgoal"})

	s.Call("DELETE "+task.Path(), nil).Want(http.StatusNoContent)
	for _, path := range []string{"", "/events", "/steps/read/output"} {
		s.Call("GET "+task.Path()+path, nil).Want(http.StatusNotFound)
	}
	s.Task(kept.ID).Is("succeeded")
	must(0, filepath.WalkDir(s.Data, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			if _, rest, found := bytes.Cut(must(os.ReadFile(path)), []byte("wombat")); found {
				t.Errorf("%s still holds wombat%.10q", path, rest)
			}
		}
		return err
	}))
}

func TestAConversationIsNotRenamedAfterAnErasedTasksUndo(t *testing.T) {
	s, _ := start(t)
	task := s.Submit(object{"goal": "a secret", "approve": true, "plan": s.Plan(`steps: [{id: w, tool: file_write, args: {path: a.md, content: a}}]`)}).Wait()
	s.Call("POST "+task.Path()+"/undo", nil).Want(http.StatusCreated, "Undo: a secret")
	s.Submit(object{"goal": "buy milk", "plan": chain(1), "approve": true, "conversation": task.Conversation}).Wait()
	s.Call("DELETE "+task.Path(), nil).Want(http.StatusNoContent)
	s.Call("GET /api/conversations?q=milk", nil).Want(http.StatusOK, `"title":"buy milk"`)
}

func TestADeletedTaskStaysInTheAuditList(t *testing.T) {
	s, _ := start(t)
	bob := s.AddUser("bob", "member")
	first := note(bob, "first", "")
	wrote := bob.Submit(object{"goal": "wombatgoal", "plan": s.Plan(`steps: [{id: w, tool: file_write, args: {path: a.md, content: wombat}}]`)}).Wait().Approve()
	others, last := note(s.Client, "another's", ""), note(bob, "last", "")
	bob.Call("DELETE "+wrote.Path(), nil).Want(http.StatusNoContent)
	bob.Call("DELETE /api/conversations/"+last.Conversation, nil).Want(http.StatusNoContent)

	audited := func(user string) (ids []string) {
		for cursor, more := "", true; more; more = cursor != "" {
			var list struct {
				Items []struct{ Task string }
				Next  string
			}
			s.Call("GET /api/audit?limit=1&user="+user+"&cursor="+cursor, nil).Want(http.StatusOK).Into(&list)
			ids, cursor = append(ids, list.Items[0].Task), list.Next
		}
		return ids
	}
	same(t, "everyone's entries", audited(""), []string{last.ID, others.ID, wrote.ID, first.ID})
	same(t, "bob's entries", audited("bob"), []string{last.ID, wrote.ID, first.ID})
	s.Call("GET /api/audit", nil).Want(http.StatusOK, `"erased":true`, `"resource":"a.md"`, `"by":"bob"`).Lacks("wombat")

	s.Call("DELETE /api/users/bob", nil).Want(http.StatusNoContent)
	same(t, "the entries without bob", audited(""), []string{others.ID})
}
