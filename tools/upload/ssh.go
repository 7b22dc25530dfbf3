package upload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"errand/tools"
	"errand/tools/connection"
)

// connect opens an SFTP session, which ends with ctx.
func (u *uploader) connect(ctx context.Context, a *connection.Access) (*sftp.Client, error) {
	methods, err := signIn(a)
	if err != nil {
		return nil, err
	}
	var refused error
	config := &ssh.ClientConfig{
		User: a.Username, Auth: methods, HostKeyAlgorithms: algorithms(a.Pin),
		// This comes before the secret is sent.
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			refused = u.trust(ctx, a, key)
			return refused
		},
	}
	conn, err := u.guard.Dial(ctx, "tcp", a.Address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	session, channels, requests, err := ssh.NewClientConn(conn, a.Address, config)
	switch {
	case refused != nil:
		return nil, refused
	case err != nil && broken(err):
		return nil, tools.NeverBegan(fmt.Errorf("cannot connect to %s: %w", a.Host, err))
	case err != nil:
		return nil, fmt.Errorf("cannot sign in to %s as %s; check connection %q: %w", a.Host, a.Username, a.Name, err)
	}
	client, err := sftp.NewClient(ssh.NewClient(session, channels, requests))
	if err != nil {
		return nil, fmt.Errorf("%s does not offer SFTP: %w", a.Host, err)
	}
	return client, nil
}

// pin learns the host key, and hangs up before signing in.
func (u *uploader) pin(ctx context.Context, a *connection.Access) error {
	conn, err := u.guard.Dial(ctx, "tcp", a.Address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var shown ssh.PublicKey
	_, _, _, err = ssh.NewClientConn(conn, a.Address, &ssh.ClientConfig{
		HostKeyAlgorithms: algorithms(a.Pin),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			shown = key
			return errors.New("only the host key was wanted")
		},
	})
	if shown == nil {
		return err
	}
	return u.trust(ctx, a, shown)
}

func signIn(a *connection.Access) ([]ssh.AuthMethod, error) {
	if a.Username == "" || a.Secret == "" {
		return nil, fmt.Errorf("connection %q needs a user, as in sftp://me@example.org/folder, and a password or private key as its secret", a.Name)
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(a.Secret)); err == nil {
		return nil, fmt.Errorf("the secret of connection %q is a public key; give the private one, from the file without .pub", a.Name)
	}
	// A key that does not parse must never be tried as a password.
	if !strings.Contains(a.Secret, "PRIVATE KEY") && !strings.HasPrefix(a.Secret, "PuTTY-") {
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{a.Secret}, len(questions)), nil
		}
		return []ssh.AuthMethod{ssh.Password(a.Secret), ssh.KeyboardInteractive(answer)}, nil
	}
	signer, err := ssh.ParsePrivateKey([]byte(a.Secret))
	if err != nil {
		return nil, fmt.Errorf("cannot use the key of connection %q (%w); give a whole OpenSSH key with no passphrase", a.Name, err)
	}
	return []ssh.AuthMethod{ssh.PublicKeys(signer)}, nil
}

// trust pins the first host key that it sees, and refuses any other. A pin is a key or its fingerprint.
func (u *uploader) trust(ctx context.Context, a *connection.Access, key ssh.PublicKey) error {
	if a.Pin == "" {
		return u.vault.SetPin(ctx, a, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))))
	}
	pinned, _, _, _, err := ssh.ParseAuthorizedKey([]byte(a.Pin))
	if a.Pin == ssh.FingerprintSHA256(key) || err == nil && bytes.Equal(pinned.Marshal(), key.Marshal()) {
		return nil
	}
	return fmt.Errorf("%s showed the host key %s, which is not the pinned one, so nothing was sent; if the server was reinstalled, clear the pin of connection %q",
		a.Host, ssh.FingerprintSHA256(key), a.Name)
}

// algorithms asks a server that has several host keys for the kind that is pinned.
func algorithms(pin string) []string {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(pin))
	switch {
	case err != nil: // in OpenSSH's order, so that a fingerprint that ssh showed will match
		return []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	case key.Type() == ssh.KeyAlgoRSA:
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	return []string{key.Type()}
}

// broken tells a lost connection from a refusal by the server.
func broken(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, sftp.ErrSSHFxConnectionLost)
}

// check pins the host key, signs in and looks for the connection's folder.
func (u *uploader) check(ctx context.Context, a *connection.Access) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client, err := u.connect(ctx, a)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.Stat(folder(a)); err != nil {
		return fmt.Errorf("the folder %s on %s: %w", folder(a), a.Host, err)
	}
	return nil
}
