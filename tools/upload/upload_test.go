package upload

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"errand/store"
	"errand/store/storetest"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
	"errand/tools/tooltest"
	"errand/tools/upload/sshtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func put(t *testing.T, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

type rig struct {
	*testing.T
	tool   *tools.Tool
	vault  *connection.Vault
	call   *tools.Call
	host   *tooltest.Host
	remote string
	sshd   *sshtest.Server
}

func (r *rig) wire(address, login, secret string) {
	db := storetest.Open(r)
	if err := db.AddUser(r.Context(), store.User{Name: "admin", Role: "admin"}); err != nil {
		r.Fatal(err)
	}
	r.vault = connection.NewVault(db, must(connection.LoadKey(r.TempDir())))
	r.tool = New(must(guard.New(nil)), r.vault)
	r.call, r.host = tooltest.NewCall(r)
	must(r.vault.Add(r.Context(), "admin", "nas", connection.SFTP,
		connection.Fields{URL: new("sftp://" + login + "@" + address + r.remote), Secret: &secret}))
}

func openSSH(t *testing.T) *rig {
	r := &rig{T: t, sshd: sshtest.Start(t), remote: t.TempDir()}
	r.wire(r.sshd.Address, r.sshd.Login, strings.ReplaceAll(r.sshd.Key, "\n", "\r\n"))
	return r
}

func (r *rig) upload(ctx context.Context, content []byte, to string) (map[string]any, error) {
	put(r.T, filepath.Join(r.call.Dir, "café notes.bin"), content)
	return tooltest.Run(ctx, r.tool, r.call, input{Path: "café notes.bin", Connection: "nas", To: to})
}

func (r *rig) onServer() (names []string) {
	for _, e := range must(os.ReadDir(r.remote)) {
		names = append(names, e.Name())
	}
	return names
}

func random(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func TestUploadToOpenSSH(t *testing.T) {
	r := openSSH(t)
	for _, c := range []struct {
		to, want string
		size     int
	}{
		{"", "café notes.bin", 3 << 20},
		{"", "café notes.bin", 10},
		{"a/b/", "a/b/café notes.bin", 0},
		{"a", "a/café notes.bin", 1},
		{r.remote + "/x.bin", "x.bin", 70_000},
	} {
		content := random(c.size)
		out, err := r.upload(t.Context(), content, c.to)
		if err != nil {
			t.Fatalf("to %q: %v", c.to, err)
		}
		arrived := filepath.Join(r.remote, c.want)
		if !bytes.Equal(must(os.ReadFile(arrived)), content) || must(os.Stat(arrived)).Mode() != 0o600 {
			t.Errorf("to %q: the server has other content, or a wider mode", c.to)
		}
		if out["bytes"] != float64(c.size) || out["sha256"] != fmt.Sprintf("%x", sha256.Sum256(content)) || out["to"] != arrived {
			t.Errorf("to %q: %v", c.to, out)
		}
	}
	if got := r.onServer(); !slices.Equal(got, []string{"a", "café notes.bin", "x.bin"}) {
		t.Errorf("the server has %q", got)
	}
	if !strings.Contains(r.host.Printed(), "3.0 MiB of 3.0 MiB") {
		t.Errorf("progress: %q", r.host.Printed())
	}
}

func TestHostKeyIsPinned(t *testing.T) {
	r := openSSH(t)
	if result := must(r.vault.Test(t.Context(), "admin", "nas")); !result.OK {
		t.Fatal(result.Error)
	}
	if pin := must(r.vault.Get(t.Context(), "admin", "nas")).Pin; pin+"\n" != string(ssh.MarshalAuthorizedKey(r.sshd.HostKey)) {
		t.Fatalf("pinned %q", pin)
	}
	other, signer := sshtest.NewKey()
	put(t, r.sshd.Keys+"/host", other)
	_, err := r.upload(t.Context(), []byte("x"), "")
	if _, passing := errors.AsType[*tools.TransientError](err); err == nil || passing || !strings.Contains(err.Error(), "not the pinned one") || r.onServer() != nil {
		t.Fatalf("with a new host key: %v, and the server has %q", err, r.onServer())
	}
	must(r.vault.Change(t.Context(), "admin", "nas", connection.Fields{Pin: new(ssh.FingerprintSHA256(signer.PublicKey()))}))
	if _, err := r.upload(t.Context(), []byte("x"), ""); err != nil {
		t.Fatalf("with its fingerprint pinned: %v", err)
	}
}

func TestLostConnectionKeepsTheOldFile(t *testing.T) {
	r := openSSH(t)
	put(t, r.remote+"/f", []byte("old"))
	content := random(4 << 20)
	r.sshd.CutAfter.Store(1 << 20)
	_, err := r.upload(t.Context(), content, "f")
	if failure, ok := errors.AsType[*tools.TransientError](err); !ok || !failure.NeverBegan || string(must(os.ReadFile(r.remote+"/f"))) != "old" {
		t.Fatalf("got %v", err)
	}
	if _, err := r.upload(t.Context(), content, "f"); err != nil || !slices.Equal(r.onServer(), []string{"f"}) {
		t.Fatalf("the retry: %v, and the server has %q", err, r.onServer())
	}
}

type cancelOnPrint struct {
	tools.Host
	cancel func()
}

func (c cancelOnPrint) Print(string) { c.cancel() }

func TestCancelDeliversNothing(t *testing.T) {
	r := openSSH(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.call.Host = cancelOnPrint{r.host, cancel}
	if _, err := r.upload(ctx, random(1<<20), "f"); !errors.Is(err, context.Canceled) || slices.Contains(r.onServer(), "f") {
		t.Fatalf("got %v, and the server has %q", err, r.onServer())
	}
}

func TestRefusals(t *testing.T) {
	r := openSSH(t)
	if _, err := r.upload(t.Context(), nil, "../f"); err == nil || !strings.Contains(err.Error(), "without ..") {
		t.Errorf("with ..: %v", err)
	}
	if _, err := must(r.tool.Bind([]byte(`{"path":".","connection":"nas","to":"all"}`))).Run(t.Context(), r.call); err == nil || !strings.Contains(err.Error(), "pack it") {
		t.Errorf("with a folder: %v", err)
	}
	wrong, signer := sshtest.NewKey()
	for secret, want := range map[string]string{
		string(wrong): "cannot sign in", string(wrong[:100]): "whole OpenSSH key",
		string(ssh.MarshalAuthorizedKey(signer.PublicKey())): "is a public key",
	} {
		must(r.vault.Change(t.Context(), "admin", "nas", connection.Fields{Secret: &secret}))
		if _, err := r.upload(t.Context(), nil, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	r.host.Deny = func(n tools.Need) bool { return n.Action == "file_read" }
	if _, err := r.upload(t.Context(), nil, ""); err == nil || !strings.Contains(err.Error(), "file_read on café notes.bin is denied") {
		t.Errorf("with a rule: %v", err)
	}
	a := must(must(r.tool.Sketch([]byte(`{"path":"a","connection":"nas","to":"b/"}`))).Assess(t.Context(), r.call.Env))
	if a.Carries != tools.Files || !strings.HasPrefix(a.Sends[0], "127.0.0.1:") || !slices.Equal(a.Targets, []string{"a", "nas:b/a"}) {
		t.Errorf("assessed as %+v", a)
	}
}

// OpenSSH takes passwords only for real accounts, so this server is the library's.
func TestPassword(t *testing.T) {
	config := &ssh.ServerConfig{PasswordCallback: func(c ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if c.User() != "ann" || string(password) != "open sesame" {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}}
	_, signer := sshtest.NewKey()
	config.AddHostKey(signer)
	r := &rig{T: t, remote: t.TempDir()}
	r.wire(sshtest.Listen(t, func(conn net.Conn) {
		_, channels, _, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		channel, requests, _ := (<-channels).Accept()
		_ = (<-requests).Reply(true, nil)
		_ = must(sftp.NewServer(channel)).Serve()
	}), "ann", "open sesame")
	if _, err := r.upload(t.Context(), []byte("x"), "f"); err != nil || !slices.Equal(r.onServer(), []string{"f"}) || !r.host.Concealed("open sesame") {
		t.Fatalf("got %v, and the server has %q", err, r.onServer())
	}
}
