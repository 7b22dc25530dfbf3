package disk

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"
)

func TestWalkAllVisitsWhatWalkDoes(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	for i := 0; err == nil && i < 60; i++ {
		dir := fmt.Sprintf("%d/%d/%d", i%3, i%5, i%7)
		if err = root.MkdirAll(dir, 0o755); err == nil {
			err = root.Symlink("..", fmt.Sprint(dir, "/link", i))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	into := func(names *[]string) func(string, fs.FileInfo, error) error {
		return func(name string, _ fs.FileInfo, err error) error { *names = append(*names, name); return err }
	}
	var want []string
	if err := Walk(t.Context(), root, ".", into(&want)); err != nil {
		t.Fatal(err)
	}
	for _, ahead := range []int{0, 20, 1000} {
		var got []string
		if err := WalkAll(t.Context(), root, ahead, into(&got)); err != nil || !slices.Equal(got, want) {
			t.Errorf("with %d ahead: got %v, %v", ahead, got, err)
		}
	}
}
