// Package harness runs the real errand program for end-to-end tests, and calls it as a client would.
package harness

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"errand/internal/testenv"
)

// Binary returns the path of the program, built from this checkout. ERRAND_TEST_BINARY names another to test.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("ERRAND_TEST_BINARY"); path != "" {
		return path, nil
	}
	root := testenv.Root()
	// go test reuses a result unless a folder that the test read has changed. This makes that true of all the source.
	err := filepath.WalkDir(root, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	// One place for all packages, so that only the first pays for linking.
	path := filepath.Join(os.TempDir(), fmt.Sprintf("errand-e2e-%d-%.6x", os.Getuid(), sha256.Sum256([]byte(root))), "errand")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-ldflags=-w", "-o", path, ".")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build errand: %w\n%s", err, out)
	}
	return path, nil
})
