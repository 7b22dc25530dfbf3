package files_test

import (
	"io/fs"
	"testing"

	"errand/tools/files"
	"errand/tools/undo/undotest"
)

func TestAPageJudgesOnlyWhatItNeeds(t *testing.T) {
	r := undotest.New(t, "d/f", "", "d/e/below", "", "d/d", "", "d/c", "", "d/b", "", "d/a", "", "d/Z", "")
	var judged, listed []string
	d, err := files.OpenDirect(r.Call.Dir, func(_, path string) error {
		if judged = append(judged, path); path == "d/c" {
			return fs.ErrPermission
		}
		return nil
	}, nil)
	r.Check(err)
	defer d.Close()
	entries, err := d.List(t.Context(), "d", "a", 3)
	r.Check(err)
	for _, e := range entries {
		listed = append(listed, e.Type+" "+e.Name+" "+e.Path)
	}
	r.Equal(listed, []string{"file b d/b", "file d d/d", "folder e d/e"})
	r.Equal(judged, []string{"d", "d/b", "d/c", "d/d", "d/e"})
}
