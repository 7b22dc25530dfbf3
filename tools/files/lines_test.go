package files_test

import (
	"fmt"
	"strings"
	"testing"

	"errand/tools/undo/undotest"
)

func TestReadAndSearchAgreeOnLinesWhateverEndsThem(t *testing.T) {
	r := undotest.New(t)
	for _, end := range []string{"\n", "\r\n", "\r"} {
		// The long first lines put a line end across the edge of a read's buffer, and of a search's.
		for _, width := range []int{1, 4<<10 - 1, 256<<10 - 1} {
			r.Put("f", strings.Repeat("x", width)+end+end+"third"+end+"last"+end)
			r.Equal(found(r, args{"pattern": "^(third|last|)$"}), []string{"f:2:", "f:3:third", "f:4:last"})
			for line, want := range map[int]string{3: "third" + end + "4", 4: "last" + end + "0"} {
				out := r.Do("file_read", args{"path": "f", "line": line, "lines": 1})
				r.Equal(fmt.Sprint(out["text"], out["next_line"]), want)
			}
		}
		r.Put("f", "one"+end+"two"+end+"Zo\xeb")
		r.Refuses("file_read", args{"path": "f"}, "from line 3")
	}
}
