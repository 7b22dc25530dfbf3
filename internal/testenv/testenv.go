// Package testenv finds what a test needs from outside the project.
// A missing thing skips the test on a plain machine and fails it in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root is the project's folder.
func Root() string { return root }

// root is found before a test can change folder. A source path would not do: -trimpath takes it away.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Missing ends a test that cannot run here.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s, which .ci/run must provide", what)
	}
	t.Skipf("this test needs %s", what)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// Data returns the path of a file or folder in ../shared/data.
func Data(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/data/"+name)
	}
	return path
}
