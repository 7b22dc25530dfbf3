// Package rules measures permission decisions: go test ./bench/rules -bench . -run '^$'
package rules

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"errand/permissions"
	"errand/permissions/accounts/accountstest"
	"errand/store"
	"errand/store/storetest"
)

// spread is one way to lay out many rules, and a call that one of them denies.
// # is the rule's number, @ its last two digits and & the digits before those.
type spread struct{ name, subject, action, resource, callAction, callResource string }

var spreads = []spread{
	{"subjects", "user:u#", "file_write", "notes", "file_write", "notes/a.md"},
	{"paths", "user:u7", "file_write", "projects/p#", "file_write", "projects/p#/a.md"},
	{"extensions", "user:u7", "file_*", "**/*.e#", "file_write", "notes/a.e#"},
	{"folders-anywhere", "user:u7", "file_*", "**/d#/*", "file_write", "notes/d#/a.md"},
	{"grid", "user:u7", "file_*", "d&/*/f@", "file_write", "d&/x/f@"},
	{"hosts", "user:u7", "web_fetch", "h#.example.org", "web_fetch", "h#.example.org"},
	{"subdomains", "user:u7", "*", "*.h#.org", "web_fetch", "www.h#.org"},
	{"actions", "user:u7", "s#__*", "*", "s#__run", "s#"},
}

func fill(text string, i int) string {
	return strings.NewReplacer("#", strconv.Itoa(i), "@", strconv.Itoa(i%100), "&", strconv.Itoa(i/100)).Replace(text)
}

func load(b *testing.B, s spread, rules int) *permissions.Policy {
	db := storetest.Open(b)
	dir := accountstest.Open(b, db)
	var writers sync.WaitGroup // side by side, so that they share commits
	for i := range rules {
		writers.Go(func() {
			_, err := db.AddRule(b.Context(), store.Rule{
				ID: fmt.Sprint("r", i), Subject: fill(s.subject, i), Workspace: "*", Action: fill(s.action, i), Resource: fill(s.resource, i), Effect: "deny",
			})
			if err != nil {
				b.Error(err)
			}
		})
	}
	writers.Wait()
	if err := dir.AddUser(b.Context(), store.User{Name: "u7", Role: store.Member}); err != nil {
		b.Fatal(err)
	}
	policy, err := permissions.New(b.Context(), db, dir)
	if err != nil {
		b.Fatal(err)
	}
	return policy
}

// BenchmarkUncached asks about far more resources than the cache holds, so that no verdict is found in it.
// The calls aim at rules all through the set. Compare each spread's two lines.
func BenchmarkUncached(b *testing.B) {
	const distinct = 50_000
	for _, s := range spreads {
		for _, rules := range []int{10, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", s.name, rules), func(b *testing.B) {
				policy, calls := load(b, s, rules), make([][2]string, distinct)
				for i := range calls {
					calls[i] = [2]string{fill(s.callAction, i%rules), unique(fill(s.callResource, i%rules), s.callAction, i)}
				}
				for i := 0; b.Loop(); i++ {
					call := calls[i%distinct]
					if v := policy.Decide(permissions.Who{User: "u7"}, "default", call[0], call[1]); v.Effect != permissions.Deny || v.Rule == "" {
						b.Fatalf("%v: %+v", call, v)
					}
				}
			})
		}
	}
}

// unique varies a resource within what its rule covers: a file below it, or another port.
func unique(resource, action string, i int) string {
	if strings.HasPrefix(action, "file_") {
		return resource + "/" + strconv.Itoa(i)
	}
	return resource + ":" + strconv.Itoa(i+1)
}

func BenchmarkRepeated(b *testing.B) {
	policy := load(b, spreads[1], 10_000)
	for b.Loop() {
		policy.Decide(permissions.Who{User: "u7"}, "default", "file_write", "notes/a.md")
	}
}

// BenchmarkCaller is what every request and task looks up: a token, its user and their workspace.
func BenchmarkCaller(b *testing.B) {
	dir := accountstest.Open(b, storetest.Open(b))
	secret, err := dir.AddToken(b.Context(), store.Token{User: "ann", Name: "agent"})
	for err == nil && b.Loop() {
		user, _ := dir.View().Authenticate(store.APIToken, secret)
		_, err = dir.View().Resolve(user.Name, "default")
	}
	if err != nil {
		b.Fatal(err)
	}
}
