package store_test

import (
	"fmt"
	"testing"

	"errand/store"
)

func TestListsChooseAndPage(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		end(t, db, add(t, db, "a", "ann"), "succeeded")
		b := add(t, db, "b", "ann", func(c *store.Commit) { c.Task.Conversation, c.Task.Status, c.Task.Parent = "a", "waiting", "a" })
		add(t, db, "c", "ann", func(c *store.Commit) { c.Task.Routine = "r" })
		add(t, db, "d", "bob", func(c *store.Commit) { c.Task.Workspace, c.Task.Claimable = "ann", true })
		add(t, db, "e", "bob", func(c *store.Commit) { c.Task.Workspace = "ann" })
		for filter, want := range map[store.TaskFilter]string{
			{}: "c b a", {Before: b.N}: "a", {Status: "succeeded"}: "a", {Status: "waiting"}: "b",
			{Conversation: "a"}: "b a", {Routine: "r"}: "c", {Latest: true}: "c b", {Workspace: "ann", Pool: true}: "d c b a",
		} {
			filter.Owner, filter.Limit = "ann", 9
			if got := ids(db.Tasks(ctx, filter)); got != want {
				t.Errorf("%+v gives %q, want %q", filter, got, want)
			}
		}
		same(t, must(db.Task(ctx, "b")), *b)
		same(t, must(db.WaitingConversations(ctx, []string{"a", "c"})), []string{"a"})

		is(t, db.RenameConversation(ctx, "bob", "a", "Mine"), store.ErrNotFound)
		is(t, db.Append(ctx, first("f", "bob", func(c *store.Commit) { c.Task.Conversation = "a" })), store.ErrNotFound)
		ok(t, db.RenameConversation(ctx, "ann", "a", "Dinner"))
		same(t, must(db.Conversation(ctx, "ann", "a")).Title, "Dinner")
	})
}

func TestARequestKeyIsUsedOncePerOwner(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		key := func(c *store.Commit) { c.Task.Key = "k" }
		add(t, db, "a", "ann", key)
		add(t, db, "b", "bob", key)
		is(t, db.Append(t.Context(), first("c", "ann", key)), store.ErrRepeated)
		same(t, must(db.TaskByKey(t.Context(), "ann", "k")).ID, "a")
	})
}

func TestTextMayHoldAnyBytes(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		for i, text := range []string{"nul\x00.", "caf\xe9", "\xf4\x8f", "\U0010FE00\U0010FEFF\U0010FFFD", "\uFFFD ? $1 '"} {
			add(t, db, fmt.Sprint(i), "ann", func(c *store.Commit) { c.Task.Title, c.Task.Goal, c.Task.Key = text, text, text })
			same(t, must(db.TaskByKey(t.Context(), "ann", text)).Title, text)
			_, err := db.Task(t.Context(), text)
			is(t, err, store.ErrNotFound)
		}
		ok(t, db.IndexTasks(t.Context()))
	})
}

func TestATitleIsFoundOnceWhileAnyOfItsTasksIsLeft(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx, join := t.Context(), func(c *store.Commit) { c.Task.Conversation = "a" }
		find := func(words string) string {
			return ids(db.Tasks(ctx, store.TaskFilter{Owner: "ann", Words: words, Limit: 9}))
		}
		a := add(t, db, "a", "ann", func(c *store.Commit) { c.Task.Title = "Lunch" })
		add(t, db, "b", "ann", join)
		add(t, db, "c", "ann", join)
		same(t, find("lunch"), "a")
		ok(t, db.RenameConversation(ctx, "ann", "a", "Dinner"))
		same(t, []string{find("lunch"), find("dinner")}, []string{"", "a"})
		ok(t, db.DeleteTask(ctx, *a, []byte("gone\n"), nil))
		same(t, find("dinner"), "b")
	})
}

func TestSearchFindsWordsInAnyForm(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		goal := func(text string) func(*store.Commit) { return func(c *store.Commit) { c.Task.Goal = text } }
		add(t, db, "a", "ann", goal("Booking the Café at example.org/menu"))
		b := add(t, db, "b", "ann", goal("Book flights to Москва"))
		add(t, db, "c", "bob", goal("Book a café"))
		add(t, db, "d", "ann", goal("I love pizza ❤️ and 🥑"))
		add(t, db, "e", "ann", goal("明天东京天气怎么样"))
		find := func(words string) string {
			return ids(db.Tasks(t.Context(), store.TaskFilter{Owner: "ann", Words: words, Limit: 9}))
		}
		for words, want := range map[string]string{
			"books": "b a", "CAFE book": "a", "the": "a", "menu": "a", "example.org": "a", "org.example": "", "москва": "b",
			"cafe flights": "", `"book`: "b a", "book OR x": "", "!book:* &": "b a", "-": "", "\x00": "",
			"love pizza ❤️": "d", "⚠️ ❤️ pizza": "d", "pizza 🥑 love and": "d", "东京": "e", "天气 明天": "e", "京东": "", " ": "",
		} {
			if got := find(words); got != want {
				t.Errorf("%q finds %q, want %q", words, got, want)
			}
		}
		b.Answer = "Aeroflot"
		end(t, db, b, "succeeded")
		same(t, find("aeroflot"), "b")
		ok(t, db.DeleteTask(t.Context(), *b, []byte("gone\n"), nil))
		same(t, find("book"), "a")
	})
}
