package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

var errDataInUse = errors.New("another Errand is using the data folder")

// lockData makes the data folder this process's alone: two embedded runners would both resume the same tasks.
// The kernel frees the lock however the process ends.
func lockData(data string) (*flock.Flock, error) { return holdData(data, (*flock.Flock).TryLock) }

// shareData is lockData for the nodes of a cluster.
func shareData(data string) (*flock.Flock, error) { return holdData(data, (*flock.Flock).TryRLock) }

func holdData(data string, try func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(data, "lock"))
	if locked, err := try(lock); err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%w %s; stop it, or give this one its own --data", errDataInUse, data)
	}
	return lock, nil
}
