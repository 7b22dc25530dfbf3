package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"errand/cli/client"
)

// noticeFile, in the data folder, tells commands on this machine how to reach the server.
// It holds an admin's token, for whoever owns the folder, and so could as well write one into the database.
const noticeFile = "server.json"

type notice struct {
	client.Address
	// Settings are the server's, so that a command can tell when it was given others.
	Settings map[string]string `json:"settings"`
}

// noticeLock is held while the notice is true. After a crash anyone may be listening at its address, and must not get a token.
func noticeLock(data string) *flock.Flock { return flock.New(filepath.Join(data, "server.lock")) }

// notice makes this server's, with a new token.
func (n *node) notice(ctx context.Context, url string) (notice, error) {
	token, err := n.accounts.LocalToken(ctx)
	return notice{client.Address{URL: url, Token: token}, n.values}, err
}

// announce posts a notice until the node closes.
func (n *node) announce(here notice) error {
	text, _ := json.Marshal(here) // only strings
	path, lock := filepath.Join(n.data, noticeFile), noticeLock(n.data)
	n.closers = append(n.closers, func() error { return errors.Join(lock.Close(), os.Remove(path)) })
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	return lock.Lock()
}

var errNoServer = fmt.Errorf("%w: it is not running", client.ErrUnreachable)

// findServer reads the notice of the server that is using a data folder.
func findServer(data string) (found notice, err error) {
	lock := noticeLock(data)
	defer lock.Close()
	free, err := lock.TryRLock()
	var text []byte
	if err == nil && !free {
		text, err = os.ReadFile(filepath.Join(data, noticeFile))
	}
	switch {
	case free, errors.Is(err, fs.ErrNotExist):
		return found, errNoServer
	case err != nil:
		return found, fmt.Errorf("%w; run this as the data folder's owner, or set ERRAND_URL and ERRAND_TOKEN", err)
	}
	return found, json.Unmarshal(text, &found)
}
