// Package sshtest runs a real OpenSSH server for tests.
package sshtest

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"errand/internal/testenv"
)

// Server lets the current user in with Key.
type Server struct {
	Address, Login, Key string
	// Keys is the folder with its files host, authorized and config.
	Keys    string
	HostKey ssh.PublicKey
	// CutAfter, if set, ends the next connection after that many bytes from the client.
	CutAfter atomic.Int64
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// NewKey returns a private key as PEM, and its signer.
func NewKey() (private []byte, signer ssh.Signer) {
	_, key, _ := ed25519.GenerateKey(nil)
	return pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))), must(ssh.NewSignerFromKey(key))
}

// Listen serves each connection to the address that it returns, until the test ends.
func Listen(t testing.TB, serve func(net.Conn)) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	var wg sync.WaitGroup
	wg.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			wg.Go(func() { defer conn.Close(); serve(conn) })
		}
	})
	t.Cleanup(func() { l.Close(); wg.Wait() })
	return l.Addr().String()
}

// Start runs an sshd for each connection, as inetd would, so no port is raced for.
func Start(t testing.TB) *Server {
	sshd := testenv.Program(t, "sshd")
	if os.Getuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // as root, sshd insists on it
	}
	hostKey, hostSigner := NewKey()
	userKey, userSigner := NewKey()
	s := &Server{Login: must(user.Current()).Username, Key: string(userKey), Keys: t.TempDir(), HostKey: hostSigner.PublicKey()}
	for name, content := range map[string][]byte{
		"host": hostKey, "authorized": ssh.MarshalAuthorizedKey(userSigner.PublicKey()),
		"config": fmt.Appendf(nil,
			"HostKey %s/host\nAuthorizedKeysFile %[1]s/authorized\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nSubsystem sftp internal-sftp\n", s.Keys),
	} {
		if err := os.WriteFile(s.Keys+"/"+name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.Address = Listen(t, func(conn net.Conn) {
		cmd := exec.Command(sshd, "-i", "-e", "-f", s.Keys+"/config")
		cmd.Stdin, cmd.Stdout = conn, conn
		if n := s.CutAfter.Swap(0); n > 0 {
			cmd.Stdin = io.LimitReader(conn, n)
		}
		_ = cmd.Run()
	})
	return s
}
