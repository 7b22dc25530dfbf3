//go:build linux

package cluster_test

import (
	"bytes"
	"net/http"
	"sync/atomic"
	"testing"

	"errand/agent"
	"errand/internal/services"
	"errand/store"
	"errand/store/storetest"
)

// BenchmarkCommits appends 1 KB entries from two nodes, which take turns at the database's one write lock.
func BenchmarkCommits(b *testing.B) {
	url := storetest.NewDatabase(b, startServices(b).postgres.URL())
	nodes := []*store.DB{storetest.Postgres(b, url, store.Shared), storetest.Postgres(b, url, store.Shared)}
	const tasks, entries = 256, 50
	var turn atomic.Int32
	took := drive(b, tasks, 64, func() (err error) {
		id, db := agent.NewID(), nodes[turn.Add(1)%2]
		task := &store.Task{ID: id, Conversation: id, Phase: store.Active}
		for seq := 1; err == nil && seq <= entries; seq++ {
			err = db.Append(b.Context(), &store.Commit{Task: task, Entry: store.Entry{Seq: seq, Events: append(bytes.Repeat([]byte("x"), 1023), '\n')}})
		}
		return err
	})
	b.ReportMetric(tasks*entries/took.Seconds(), "commits/s")
}

// BenchmarkAccounts times a change of accounts and the next request, with 10,000 users who have two tokens each.
// Every node reads all accounts again after each change.
func BenchmarkAccounts(b *testing.B) {
	api := startServices(b).api(b)
	ok(b, services.Exec(api.Database, `
		INSERT INTO users (name) SELECT 'u' || n FROM generate_series(1, 10000) AS n;
		INSERT INTO workspaces (name, owner) SELECT name, name FROM users WHERE name <> 'admin';
		INSERT INTO tokens SELECT md5(name || n), 'token', name, n, TRUE, 1, 0 FROM users, generate_series(1, 2) AS n`))
	me := func() error { api.Call("GET /api/me", nil).Want(http.StatusOK); return nil }
	ok(b, me())
	db := storetest.Postgres(b, api.Database, store.Guest)
	const changes, requests = 10, 2000
	b.ReportMetric(drive(b, changes, 1, func() error {
		ok(b, db.AddToken(b.Context(), store.Token{Hash: agent.NewID(), Kind: store.APIToken, User: "u1", Name: "new"}, true))
		return me()
	}).Seconds()*1000/changes, "ms/change")
	b.ReportMetric(requests/drive(b, requests, 16, me).Seconds(), "requests/s")
	b.ReportMetric(residentMB(api.Process().Pid), "api-MB")
}
