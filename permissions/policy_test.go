package permissions

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/permissions/accounts"
	"errand/permissions/accounts/accountstest"
	"errand/store"
	"errand/store/storetest"
)

type fixture struct {
	*Policy
	t testing.TB
}

func setUp(t testing.TB) *fixture {
	db := storetest.Open(t)
	p, err := New(t.Context(), db, accountstest.Open(t, db))
	f := &fixture{p, t}
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// rule adds "EFFECT SUBJECT WORKSPACE ACTION RESOURCE".
func (f *fixture) rule(line string) string {
	f.t.Helper()
	w := strings.SplitN(line, " ", 5)
	r, err := f.SaveRule(f.t.Context(), store.Rule{Effect: w[0], Subject: w[1], Workspace: w[2], Action: w[3], Resource: w[4]})
	f.must(err)
	return r.ID
}

// want checks "EFFECT USER[/TOKEN] WORKSPACE ACTION RESOURCE".
func (f *fixture) want(lines ...string) {
	f.t.Helper()
	for _, line := range lines {
		w := strings.SplitN(line, " ", 5)
		user, token, _ := strings.Cut(w[1], "/")
		if v := f.Decide(Who{user, token}, w[2], w[3], w[4]); string(v.Effect) != w[0] {
			f.t.Errorf("want %s, got %+v", line, v)
		}
	}
}

func (f *fixture) token(user, name string, expires time.Time) {
	_, err := f.Accounts.AddToken(f.t.Context(), store.Token{User: user, Name: name, Expires: expires})
	f.must(err)
}

func (f *fixture) share(members ...string) {
	f.must(f.Accounts.AddWorkspace(f.t.Context(), store.Workspace{Name: "home", Path: f.t.TempDir(), Owner: "admin"}, members))
}

func TestDefaults(t *testing.T) {
	f := setUp(t)
	f.share("ann", "vic")
	f.want("allow ann default shell .", "allow ann ann file_write a/b", "allow ann home web_fetch example.org", "allow admin home shell .",
		"deny bob home file_read a", "deny ann bob file_read a", "deny admin ann file_read a", "deny zed default think .",
		"allow admin default git__log git", "deny ann default git__log git", "deny vic default think .", "deny vic home file_read a")
	f.rule("allow user:ann * git__* git")
	f.want("allow ann default git__log git", "deny ann default mail__send mail", "deny bob default git__log git")
}

func TestTheStrictestMatchWinsAndIsNamed(t *testing.T) {
	f := setUp(t)
	f.share("ann")
	id := f.rule("deny role:member default file_* notes/private")
	f.rule("ask user:ann * file_write notes")
	f.rule("allow user:ann * * notes/private/a")
	f.want("deny ann default file_write notes/private/a", "ask ann home file_write notes/private/a", "allow ann default file_read notes/a")
	want := Verdict{Deny, id, "rule " + id + " denies file_* on notes/private for role:member in default"}
	if got := f.Decide(Who{User: "ann"}, "ann", "file_read", "notes/private"); got != want {
		t.Errorf("got %+v", got)
	}
	if again := f.rule("deny role:member default file_* ./notes/private/"); again != id {
		t.Errorf("an equal rule got the id %s beside %s", again, id)
	}
}

func TestGroupsNestToAnyDepth(t *testing.T) {
	f, member := setUp(t), "ann"
	for i := range 15 {
		f.must(f.Accounts.AddGroup(t.Context(), fmt.Sprint("g", i), []string{member}))
		member = fmt.Sprint("group:g", i)
	}
	f.share(member)
	f.rule("deny " + member + " * shell *")
	f.want("deny ann default shell .", "allow bob default shell .", "allow ann home think .")
	if _, ok := errors.AsType[accounts.InvalidError](f.Accounts.SetGroupMembers(t.Context(), "g0", []string{member})); !ok {
		t.Error("a group may contain itself")
	}
	f.must(f.Accounts.DeleteGroup(t.Context(), "g7"))
	f.want("allow ann default shell .", "deny ann home think .")
}

func TestATokenOnlyHasLess(t *testing.T) {
	storetest.OnFakeClock(t, func(t *testing.T) {
		f := setUp(t)
		for _, user := range []string{"ann", "bob", "vic"} {
			f.token(user, "ci", time.Now().Add(time.Hour))
		}
		f.rule("deny token:ci * shell *")
		f.rule("ask token:ann/ci * file_write *")
		f.rule("ask token:vic/ci * think *")
		f.want("allow ann default shell .", "deny ann/ci default shell .", "deny bob/ci default shell .",
			"ask ann/ci default file_write a", "allow bob/ci default file_write a", "deny vic/ci default think .", "deny ann/gone default think .")
		f.rule("allow token:bob/ci * file_read notes")
		f.rule("allow token:bob/ci * git__* *")
		f.want("allow bob/ci default file_read notes/a", "deny bob/ci default file_read a", "deny bob/ci default git__log git", "allow ann/ci default file_read a")
		time.Sleep(time.Hour)
		f.want("deny ann/ci default file_read a")
	})
}

func TestAChangeOfAccountTakesHoldAtOnce(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	f.share("ann", "bob")
	f.want("allow ann home think .", "allow bob home think .", "allow admin home think .")
	f.must(f.Accounts.SetWorkspaceMembers(ctx, "home", []string{"bob"}))
	f.must(f.Accounts.UpdateUser(ctx, "bob", nil, func(u *store.User) { u.Role = store.Viewer }))
	f.want("deny ann home think .", "deny bob home think .")
	f.must(f.Accounts.UpdateUser(ctx, "vic", nil, func(u *store.User) { u.Role = store.Admin }))
	f.must(f.Accounts.UpdateUser(ctx, "admin", nil, func(u *store.User) { u.Role = store.Member }))
	f.want("deny admin home think .")
}

func TestALaterUserOfTheSameNameInheritsNothing(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	f.share("ann")
	f.rule("allow user:ann * git__* *")
	f.rule("deny token:ann/ci * shell *")
	f.rule("ask role:member ann shell *")
	f.must(f.Grant(ctx, "ann", "home", "shell", "."))
	f.must(f.Accounts.DeleteUser(ctx, "ann"))
	f.want("deny ann default think .")
	f.must(f.Accounts.AddUser(ctx, store.User{Name: "ann", Role: store.Member}))
	f.want("deny ann default git__log git", "deny ann home think .")
	if len(f.Rules()) != 2 || len(f.Grants("")) != 0 {
		t.Errorf("left: %v %v", f.Rules(), f.Grants(""))
	}
}

func TestAGrantAnswersOneAsk(t *testing.T) {
	f := setUp(t)
	f.rule("ask role:member * file_* notes")
	f.want("ask ann default file_write notes/a")
	for range 2 {
		f.must(f.Grant(t.Context(), "ann", "default", "file_write", "notes/a"))
		f.want("allow ann default file_write notes/a", "ask ann default file_write notes/a/b", "ask ann default file_read notes/a", "ask bob default file_write notes/a")
	}
	f.must(f.Accounts.Reload(t.Context()))
	f.want("allow ann default file_write notes/a")
	f.rule("deny user:ann * file_write notes")
	f.want("deny ann default file_write notes/a")
}

func TestRestricted(t *testing.T) {
	f := setUp(t)
	f.rule("ask user:bob * file_w* deep/**/*.key")
	f.rule("allow user:vic * file_read notes")
	f.rule("allow user:vic * file_list .")
	for call, want := range map[[2]string]bool{
		{"ann", "file_write"}: false, {"bob", "file_write"}: true, {"bob", "file_read"}: false,
		{"vic", "file_read"}: true, {"vic", "file_list"}: false, {"zed", "file_read"}: true,
	} {
		if got := f.Restricted(Who{User: call[0]}, "default", call[1]); got != want {
			t.Errorf("%v: got %v", call, got)
		}
	}
}

func TestReloadSeesAnotherProcess(t *testing.T) {
	f := setUp(t)
	f.want("allow ann default shell .")
	f.must(f.db.DeleteRule(t.Context(), "default-members"))
	f.must(f.Accounts.Reload(t.Context()))
	f.want("deny ann default shell .")
}

func TestNoStaleVerdictUnderLoad(t *testing.T) {
	f, stop := setUp(t), make(chan struct{})
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for {
				select {
				case <-stop:
					return
				default:
					f.Decide(Who{User: "ann"}, "default", "shell", ".")
				}
			}
		})
	}
	defer func() { close(stop); readers.Wait() }()
	for range 10 {
		id := f.rule("deny user:ann * shell .")
		f.want("deny ann default shell .")
		f.must(f.DeleteRule(t.Context(), id))
		f.want("allow ann default shell .")
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	c := &cache{verdicts: map[request]Verdict{}}
	for i := range 2 * maxCached {
		c.put(request{resource: fmt.Sprint(i)}, Verdict{})
	}
	if len(c.verdicts) > maxCached {
		t.Errorf("it holds %d", len(c.verdicts))
	}
}
