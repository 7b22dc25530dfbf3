package accounts_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"errand/permissions/accounts"
	"errand/permissions/accounts/accountstest"
	"errand/store"
	"errand/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start opens what one process would, with its data and workspace under root.
func start(t *testing.T, root string) (*store.DB, *accounts.Directory) {
	db, err := store.Open(t.Context(), filepath.Join(root, "data"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	dir, err := accounts.Open(t.Context(), db, accounts.Config{Data: filepath.Join(root, "data"), Workspace: filepath.Join(root, "Errand") + "/"})
	must(t, err)
	return db, dir
}

func TestBootstrap(t *testing.T) {
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "data"), 0o755))
	_, dir := start(t, root)
	if info, err := os.Stat(filepath.Join(root, "data")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the data folder is not private: %v, %v", info, err)
	}
	valid := func(secret string) bool {
		u, c := dir.View().Authenticate(store.APIToken, secret)
		return u != nil && u.Role == store.Admin && c.CanApprove
	}
	made, err := dir.Bootstrap(t.Context(), "")
	if err != nil || !valid(made) {
		t.Fatalf("first start: %q, %v", made, err)
	}
	if again, err := dir.Bootstrap(t.Context(), ""); again != "" || err != nil || !valid(made) {
		t.Errorf("second start: %q, %v", again, err)
	}
	if _, err := dir.Bootstrap(t.Context(), "from-a-file\n"); err != nil || !valid("from-a-file") || valid(made) {
		t.Errorf("a given token does not replace the last: %v", err)
	}
	files, _ := filepath.Glob(filepath.Join(root, "data", "*"))
	for _, file := range files {
		if b, _ := os.ReadFile(file); strings.Contains(string(b), "from-a-file") {
			t.Errorf("%s holds the token", file)
		}
	}
}

func TestAStartBringsNoEndedTokenBack(t *testing.T) {
	ctx := t.Context()
	_, dir := start(t, t.TempDir())
	first, err := dir.Bootstrap(ctx, "")
	must(t, err)
	must(t, dir.AddUser(ctx, store.User{Name: "ann", Role: store.Viewer}))
	ended := []string{first}
	for _, name := range []string{"revoked", "of a deleted user"} {
		secret, err := dir.AddToken(ctx, store.Token{User: "ann", Name: name})
		must(t, err)
		ended = append(ended, secret)
	}
	must(t, dir.Revoke(ctx, dir.View().Token("admin", accounts.FirstToken)))
	must(t, dir.Revoke(ctx, dir.View().Token("ann", "revoked")))
	must(t, dir.DeleteUser(ctx, "ann"))
	for i, secret := range ended {
		_, err := dir.Bootstrap(ctx, secret)
		if u, _ := dir.View().Authenticate(store.APIToken, secret); u != nil || err != nil {
			t.Errorf("token %d is that of %v, with the error %v", i, u, err)
		}
	}
}

func TestALinkFromAnotherProcessWorksOnce(t *testing.T) {
	root := t.TempDir()
	_, dir := start(t, root)
	_, err := dir.Bootstrap(t.Context(), "")
	must(t, err)
	other, _ := start(t, root)
	if _, err := accounts.Link(t.Context(), other, "", "zed"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a link for nobody: %v", err)
	}
	link, err := accounts.Link(t.Context(), other, "http://errand.test/", "admin")
	must(t, err)
	var sessions atomic.Int32
	var browsers sync.WaitGroup
	for range 8 {
		browsers.Go(func() {
			if _, err := dir.Redeem(t.Context(), strings.TrimPrefix(link, "http://errand.test/#signin=")); err == nil {
				sessions.Add(1)
			}
		})
	}
	if browsers.Wait(); sessions.Load() != 1 {
		t.Errorf("%d sessions", sessions.Load())
	}
}

func TestWorkspacesNeverOverlap(t *testing.T) {
	root := t.TempDir()
	db, dir := start(t, root)
	_, err := dir.Bootstrap(t.Context(), "")
	must(t, err)
	add := func(name, path string) error {
		return dir.AddWorkspace(t.Context(), store.Workspace{Name: name, Path: filepath.Join(root, path), Owner: "admin"}, nil)
	}
	must(t, add("home", "home"))
	must(t, add("beside", "data2"))
	must(t, os.Symlink(filepath.Join(root, "data"), filepath.Join(root, "link")))
	must(t, os.WriteFile(filepath.Join(root, "file"), nil, 0o600))
	for _, path := range []string{".", "data", "data/keys", "link", "link/new", "Errand", "Errand/a", "Errand-users", "Errand-users/cy", "home", "home/a", "file", "no/such"} {
		if _, ok := errors.AsType[accounts.InvalidError](add("w", path)); !ok {
			t.Errorf("%s was not refused", path)
		}
	}
	if err := dir.AddUser(t.Context(), store.User{Name: "home", Role: store.Member}); !errors.Is(err, store.ErrConflict) || dir.View().User("home") != nil {
		t.Errorf("a user took a workspace's name: %v", err)
	}
	for _, data := range []string{"Errand/data", "Errand-users/data", "home/data", "."} {
		if _, err := accounts.Open(t.Context(), db, accounts.Config{Data: filepath.Join(root, data), Workspace: filepath.Join(root, "Errand")}); err == nil {
			t.Errorf("started with the data in %s", data)
		}
	}
}

func TestDeletingAUser(t *testing.T) {
	dir := accountstest.Open(t, storetest.Open(t))
	folder := dir.View().Workspace("ann").Dir
	must(t, os.WriteFile(filepath.Join(folder, "diary"), nil, 0o600))
	busy := errors.New("busy")
	dir.BeforeDelete = func(context.Context, string) error { return busy }
	if err := dir.DeleteUser(t.Context(), "admin"); !errors.Is(err, store.ErrConflict) {
		t.Errorf("the last admin: %v", err)
	}
	if err := dir.DeleteUser(t.Context(), "ann"); !errors.Is(err, busy) || dir.View().User("ann") == nil {
		t.Errorf("a failed hook: %v", err)
	}
	dir.BeforeDelete = nil
	must(t, dir.DeleteUser(t.Context(), "ann"))
	must(t, dir.AddUser(t.Context(), store.User{Name: "ann", Role: store.Member}))
	if _, err := os.Stat(filepath.Join(folder, "diary")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the new ann has the old one's files: %v", err)
	}
	if kept, _ := filepath.Glob(filepath.Join(folder, "..", ".deleted-ann-*", "diary")); len(kept) != 1 {
		t.Errorf("set aside: %v", kept)
	}
}
