package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"errand/internal/services"
	"errand/store"
	"errand/store/storetest"
)

// nodes start together on an empty database, as a cluster's do.
func nodes(t *testing.T) (a, b *store.DB, url string) {
	t.Parallel()
	url = newPostgres(t)
	var wg sync.WaitGroup
	wg.Go(func() { a = storetest.Postgres(t, url, store.Shared) })
	b = storetest.Postgres(t, url, store.Shared)
	wg.Wait()
	return a, b, url
}

func TestAnOwnersStreamSkipsNoCommitOfAnyNode(t *testing.T) {
	a, b, _ := nodes(t)
	cursor := a.FollowOwner("ann", 0)
	defer cursor.Close()
	const tasks, events = 8, 40
	var wg sync.WaitGroup
	defer wg.Wait()
	for i := range tasks {
		wg.Go(func() {
			db := []*store.DB{a, b}[i%2]
			task := add(t, db, fmt.Sprint(i), "ann")
			for seq := 2; seq <= events; seq++ {
				c := event(task, seq)
				if db == b { // written after the entry has its position, so this commit comes late
					c.Blobs = map[string][]byte{fmt.Sprint(seq): make([]byte, 200<<10)}
				}
				if err := db.Append(t.Context(), c); err != nil {
					t.Error(err)
				}
			}
		})
	}
	seen := map[string]int{}
	for _, e := range read(t, cursor, tasks*events) {
		id, seq, _ := strings.Cut(e, ".")
		seen[id]++
		same(t, seq, fmt.Sprint(seen[id]))
	}
}

const dropOthers = `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`

func TestAFollowerHearsOfWhatWasCommittedWhileItWasCutOff(t *testing.T) {
	a, b, url := nodes(t)
	task := add(t, b, "a", "ann")
	cursor := a.FollowTask("a", 0)
	defer cursor.Close()
	read(t, cursor, 1)
	ok(t, services.Exec(url, dropOthers))
	ok(t, b.Append(t.Context(), event(task, 2)))
	same(t, read(t, cursor, 1), []string{"a.2"})
}

func TestEveryNodeLearnsOfAChangedRule(t *testing.T) {
	a, b, _ := nodes(t)
	var rules atomic.Int32
	none := make(chan struct{})
	b.OnRevision(func(ctx context.Context) error {
		list, err := b.Rules(ctx)
		if rules.Swap(int32(len(list))) > 0 && len(list) == 0 {
			close(none)
		}
		return err
	})
	ok(t, a.DeleteRule(t.Context(), "default-members"))
	ok(t, b.Refresh(t.Context()))
	same(t, rules.Load(), 1)
	ok(t, a.DeleteRule(t.Context(), "default-admins"))
	<-none // unasked
}

func TestAFollowerOnAnotherNodeCounts(t *testing.T) {
	a, b, _ := nodes(t)
	defer a.FollowOwner("ann", 0).Close()
	same(t, b.FollowedAnywhere(t.Context(), "a", "ann"), true)
	same(t, b.FollowedAnywhere(t.Context(), "b", "bob"), false)
}

func TestAQuestionReachesANodeThatWasCutOff(t *testing.T) {
	a, b, url := nodes(t)
	a.Handle("there", func(string) bool { return true })
	ok(t, services.Exec(url, dropOthers)) // both nodes take a moment to listen again
	same(t, must(b.Ask(t.Context(), "there", "")), true)
}

func TestALoneServerSharesItsDatabaseWithNobody(t *testing.T) {
	_, _, url := nodes(t)
	if _, err := store.OpenPostgres(t.Context(), url, store.Alone); err == nil || !strings.Contains(err.Error(), "--temporal") {
		t.Fatalf("a lone server beside a cluster got %v", err)
	}
}

func TestANodeThatStallsInAWriteLosesTheLock(t *testing.T) {
	t.Parallel()
	url := newPostgres(t)
	a, b := storetest.Postgres(t, url, store.Shared), storetest.Postgres(t, url, store.Shared)
	stalled := stall{make(chan struct{}), make(chan struct{})}
	failed := make(chan error)
	go func() { failed <- a.SetSetting(t.Context(), "late", stalled) }()
	<-stalled.began
	ok(t, b.SetSetting(t.Context(), "other", 1))
	close(stalled.end)
	same(t, store.Unavailable(<-failed), true)
	is(t, b.Setting(t.Context(), "late", new(0)), store.ErrNotFound)
}

// stall is a value that holds up the transaction which writes it.
type stall struct{ began, end chan struct{} }

func (s stall) MarshalJSON() ([]byte, error) {
	select {
	case s.began <- struct{}{}:
	case <-s.end:
	}
	<-s.end
	return []byte("1"), nil
}

func TestABadURLIsNotQuoted(t *testing.T) {
	if _, err := store.OpenPostgres(t.Context(), "postgres://ann:se/cr@t@127.0.0.1:x/db", store.Guest); err == nil || strings.Contains(err.Error(), "se/cr") {
		t.Fatalf("got %v", err)
	}
}

// cutter relays to the server, and once armed drops the connection at the next message that holds its text.
type cutter struct {
	io.Writer
	text *atomic.Pointer[string]
}

func (c cutter) Write(b []byte) (int, error) {
	if text := c.text.Load(); text != nil && bytes.Contains(b, []byte(*text)) && c.text.CompareAndSwap(text, nil) {
		return 0, errors.New("cut")
	}
	return c.Writer.Write(b)
}

func TestAWriterFindsOutWhetherACutCommitTookPlace(t *testing.T) {
	t.Parallel()
	url, listener := newPostgres(t), must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	var request, reply atomic.Pointer[string]
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream := must(net.Dial("tcp", "127.0.0.1:"+server.Port))
			relay := func(to cutter, from net.Conn) { _, _ = io.Copy(to, from); client.Close(); upstream.Close() }
			go relay(cutter{upstream, &request}, client)
			go relay(cutter{client, &reply}, upstream)
		}
	}()
	db := storetest.Postgres(t, strings.Replace(url, "127.0.0.1:"+server.Port, listener.Addr().String(), 1), store.Alone)
	task := add(t, db, "a", "ann")

	reply.Store(new("COMMIT"))
	ok(t, db.Append(t.Context(), event(task, 2)))
	request.Store(new(" a ann")) // the announcement, which travels with COMMIT
	if err := db.Append(t.Context(), event(task, 3)); !store.Unavailable(err) || reply.Load() != nil {
		t.Fatalf("a commit that never arrived gave %v, or the first reply was not cut", err)
	}
	same(t, len(must(db.Journal(t.Context(), task.N, 1))), 2)
	ok(t, db.Append(t.Context(), event(task, 3)))
}
