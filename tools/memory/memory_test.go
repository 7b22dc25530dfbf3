package memory_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"errand/store"
	"errand/tools"
	"errand/tools/memory"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

type args = map[string]any

// task calls the memory tools as one task does.
type task struct {
	*testing.T
	*tools.Call
	db       *store.DB
	log      *undo.Log
	data     string
	registry *tools.Registry
}

func setUp(t *testing.T) task {
	k := task{T: t, data: t.TempDir(), registry: tools.NewRegistry(nil)}
	var err error
	k.db, err = store.Open(t.Context(), k.data)
	k.check(err)
	t.Cleanup(func() { k.check(k.db.Close()) })
	k.log, err = undo.New(k.db, k.data)
	k.check(err)
	k.check(k.registry.Add(t.Context(), append(memory.Tools(k.db, k.log), k.log.Tool())...))
	for _, name := range []string{"admin", "bob"} {
		k.check(k.db.AddUser(t.Context(), store.User{Name: name, Role: store.Admin}))
	}
	k.Call, _ = tooltest.NewCall(t)
	return k
}

func (k task) check(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

// next is a later task in the same workspace.
func (k task) next(user, agent string) task {
	env := *k.Env
	env.Task, env.User, env.Agent = rand.Text(), user, agent
	k.Call = &tools.Call{Env: &env, Host: &tooltest.Host{}}
	return k
}

func (k task) try(tool string, in any) (args, error) {
	call := *k.Call
	call.Key = rand.Text()
	return tooltest.Run(k.Context(), k.registry.Get(tool), &call, in)
}

func (k task) run(tool string, in any) args {
	k.Helper()
	out, err := k.try(tool, in)
	k.check(err)
	return out
}

func (k task) wantKeys(in args, want string) {
	k.Helper()
	var keys []string
	for _, result := range k.run("memory_query", in)["results"].([]any) {
		keys = append(keys, result.(args)["key"].(string))
	}
	if got := strings.Join(keys, " "); got != want {
		k.Errorf("%v found %q, want %q", in, got, want)
	}
}

func TestVersions(t *testing.T) {
	k := setUp(t)
	first := k.run("memory_store", args{"key": "a", "value": args{"n": 1}, "type": "fact", "if_version": 0})
	got := k.run("memory_get", args{"key": "a"})
	if fmt.Sprint(got["value"], got["version"], got["type"], got["author"], got["task"]) != "map[n:1] 1factadmin"+k.Task {
		t.Errorf("got %v", got)
	}
	if _, err := k.try("memory_store", args{"key": "a", "value": 2, "if_version": 0}); !errors.Is(err, store.ErrConflict) {
		t.Errorf("storing over a key that must be new gave %v", err)
	}
	k.run("memory_delete", args{"key": "a"})
	if _, err := k.try("memory_get", args{"key": "a"}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a deleted key gave %v", err)
	}
	again := k.run("memory_store", args{"key": "a", "value": args{"n": 1}, "if_version": 0})
	if again["version"] != 3.0 || again["hash"] != first["hash"] {
		t.Errorf("first %v, then %v", first, again)
	}
	k.run("memory_store", args{"key": "a", "value": nil})
	if value, ok := k.run("memory_get", args{"key": "a"})["value"]; value != nil || !ok {
		t.Errorf("null came back as %v", value)
	}
}

func TestOneConditionalStoreWins(t *testing.T) {
	k := setUp(t)
	var wins atomic.Int32
	var racers sync.WaitGroup
	for i := range 8 {
		racers.Go(func() {
			if _, err := k.next("admin", "").try("memory_store", args{"key": "a", "value": i, "if_version": 0}); err == nil {
				wins.Add(1)
			}
		})
	}
	if racers.Wait(); wins.Load() != 1 {
		t.Errorf("%d won", wins.Load())
	}
}

func TestRetryWritesOnce(t *testing.T) {
	k := setUp(t)
	for tool, in := range map[string]args{"memory_store": {"key": "a", "value": "mine", "if_version": 1}, "memory_delete": {"key": "b"}} {
		k.run("memory_store", args{"key": in["key"], "value": "first"})
		for range 2 {
			out, err := tooltest.Run(t.Context(), k.registry.Get(tool), k.Call, in)
			if err != nil || out["version"] != 2.0 {
				t.Errorf("%s gave %v, %v", tool, out, err)
			}
			k.next("admin", "").run("memory_store", args{"key": in["key"], "value": "later"})
		}
	}
}

func TestScopes(t *testing.T) {
	k := setUp(t).next("admin", "bot")
	for _, scope := range []string{"user", "workspace", "agent"} {
		k.run("memory_store", args{"key": scope, "value": "x", "scope": scope})
	}
	k.wantKeys(args{}, "agent workspace user")
	k.wantKeys(args{"scope": "agent"}, "agent")
	k.next("admin", "other").wantKeys(args{}, "workspace user")
	k.next("bob", "bot").wantKeys(args{"query": "x"}, "workspace")
	elsewhere := k.next("admin", "")
	elsewhere.Workspace = "bob"
	elsewhere.wantKeys(args{}, "user")
	k.Host = &tooltest.Host{Deny: func(n tools.Need) bool { return n.Resource == "workspace" }}
	k.wantKeys(args{}, "agent user")
}

func TestQuery(t *testing.T) {
	k := setUp(t)
	for _, m := range []args{
		{"key": "diet", "value": "Zoë is\nallergic to peanuts", "type": "health note"},
		{"key": "home_town", "value": args{"city": "私は東京に住んでいます", "zip": 9007199254740993}},
		{"key": "old", "value": "peanuts"}, {"key": "old", "value": "this is NOT near"},
	} {
		k.run("memory_store", m)
	}
	for query, want := range map[string]string{
		"PEANUT": "diet", "zoe allergic": "diet", "town": "home_town", "東京": "home_town", "京東": "", "9007199254740993": "home_town",
		"is": "old diet", "*": "old home_town diet", "what is Zoë's allergy?": "diet old", "walrus tusk": "",
		`NOT "near`: "old", "tags: near*": "old", "\u0301": "",
	} {
		k.wantKeys(args{"query": query}, want)
	}
	k.wantKeys(args{"query": "is", "type": "health note"}, "diet")
	k.wantKeys(args{"type": "health"}, "")
	if out := k.run("memory_query", args{"query": "is walrus", "limit": 1}); out["partial"] != true || out["truncated"] != true {
		t.Errorf("got %v", out)
	}
}

func TestBadInput(t *testing.T) {
	k := setUp(t)
	for want, in := range map[string]args{
		"named token":  {"key": "a", "value": 1, "scope": "agent"},
		"key is empty": {"key": " ", "value": 1},
		"one line":     {"key": "a\nb", "value": 1},
		"limit is 1":   {"key": "a", "value": strings.Repeat("x", 1<<20)},
	} {
		if _, err := k.try("memory_store", in); !errors.Is(err, memory.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAssessment(t *testing.T) {
	k := setUp(t)
	for tool, want := range map[string]string{
		"memory_store": "[{memory_store user}] [user/a] false", "memory_get": "[{memory_get user}] [user]memorytrue",
	} {
		bound, err := k.registry.Get(tool).Sketch([]byte(`{"key": "a"}`))
		k.check(err)
		a, err := bound.Assess(t.Context(), k.Env)
		if got := fmt.Sprintf("%v %v%s%v", a.Needs, a.Targets, cmp.Or(a.Private, " "), a.Outside); got != want || err != nil {
			t.Errorf("%s is assessed as %s, %v", tool, got, err)
		}
	}
}

func TestUndo(t *testing.T) {
	before := setUp(t).next("admin", "a/b")
	for _, key := range []string{"changed", "deleted", "contested"} {
		before.run("memory_store", args{"key": key, "value": "old", "type": "t", "scope": "agent"})
	}
	k := before.next("admin", "a/b")
	for _, key := range []string{"changed", "added", "contested"} {
		k.run("memory_store", args{"key": key, "value": "new", "scope": "agent"})
	}
	k.run("memory_delete", args{"key": "deleted", "scope": "agent"})
	before.run("memory_store", args{"key": "contested", "value": "later", "scope": "agent"})

	undoer := k.next("admin", "")
	steps, err := k.log.Steps(t.Context(), undoer.Env, k.Task)
	k.check(err)
	for _, step := range steps {
		if !step.Confirm {
			undoer.run("restore", step.Args)
		}
	}
	k.wantKeys(args{"query": "new"}, "")
	k.wantKeys(args{"query": "later"}, "contested")
	for _, key := range []string{"changed", "deleted"} {
		if got := k.run("memory_get", args{"key": key, "scope": "agent"}); got["value"] != "old" || got["type"] != "t" {
			t.Errorf("got %v", got)
		}
	}
}

func TestErasingLeavesNoBytes(t *testing.T) {
	k := setUp(t)
	bob := k.next("bob", "")
	k.run("memory_store", args{"key": "a", "value": "xylograph"})
	k.run("memory_store", args{"key": "a", "value": "shared"})
	k.run("memory_store", args{"key": "b", "value": "shared"})
	k.run("memory_store", args{"key": "a", "value": "quagmirz"})
	bob.run("memory_store", args{"key": "a", "value": "wombat"})
	bob.run("memory_store", args{"key": "c", "value": "handover", "scope": "workspace"})
	k.check(k.db.DeleteUser(t.Context(), "bob"))
	k.check(k.db.EraseMemory(t.Context(), store.MemorySpace{Scope: "user", Owner: "admin"}, "a"))

	k.wantKeys(args{}, "c b")
	if got := k.run("memory_get", args{"key": "b"})["value"]; got != "shared" {
		t.Errorf("a value that another key shares became %v", got)
	}
	k.check(filepath.WalkDir(k.data, func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		for _, word := range []string{"ylograph", "uagmirz", "ombat"} {
			if bytes.Contains(data, []byte(word)) {
				t.Errorf("%s still holds %q", path, word)
			}
		}
		return err
	}))
}
