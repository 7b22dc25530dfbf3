package files_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"errand/internal/testenv"
	"errand/tools/undo/undotest"
)

func found(r *undotest.Rig, in args) (lines []string) {
	for _, m := range r.Do("file_search", in)["matches"].([]any) {
		lines = append(lines, fmt.Sprint(m.(args)["path"], ":", m.(args)["line"], ":", m.(args)["text"]))
	}
	return lines
}

func TestSearch(t *testing.T) {
	r := undotest.New(t, "a.md", "\ufeffCafé\r\nno\r\ncafé", "bin", "café\x00", "d/w.txt", utf16(unicode.LittleEndian, "x\r\nCAFÉ\r\n"),
		"long", strings.Repeat("short\n", 100_000)+strings.Repeat("é", 300_000)+"needle"+strings.Repeat("é", 999)+"\nneedle")
	r.Equal(found(r, args{"pattern": "^café$"}), []string{"a.md:1:Café", "a.md:3:café", "d/w.txt:2:CAFÉ"})
	r.Equal(found(r, args{"pattern": "Caf"}), []string{"a.md:1:Café"})
	r.Equal(found(r, args{"pattern": `caf\S`, "glob": "*.txt"}), []string{"d/w.txt:2:CAFÉ"})
	r.Equal(found(r, args{"pattern": "no", "path": "a.md"}), []string{"a.md:2:no"})
	r.Equal(found(r, args{"pattern": "needle"}), []string{
		"long:100001:…" + strings.Repeat("é", 50) + "needle" + strings.Repeat("é", 147) + "…", "long:100002:needle",
	})
	r.Equal(r.Do("file_search", args{"pattern": "café", "limit": 3})["truncated"], false)
	r.Equal(r.Do("file_search", args{"pattern": "café", "limit": 2})["truncated"], true)
	r.Refuses("file_search", args{"pattern": "f("}, `use f\(`)
}

func TestAnAccentMatchesInEitherSpelling(t *testing.T) {
	r := undotest.New(t, "mac", "Cafe\u0301 noir\ncafe noir", "pc", "Caf\u00e9 noir")
	for _, pattern := range []string{"caf\u00e9 n", "^Cafe\u0301", "\u00e9+ "} {
		r.Equal(found(r, args{"pattern": pattern}), []string{"mac:1:Cafe\u0301 noir", "pc:1:Caf\u00e9 noir"})
	}
	r.Do("file_edit", args{"path": "mac", "old": "Caf\u00e9 noir", "new": "Tea"})
	r.Equal(r.Text("mac"), "Tea\ncafe noir")
}

func TestSearchIgnoresWhatGitDoes(t *testing.T) {
	git := testenv.Program(t, "git")
	r := undotest.New(t,
		".gitignore", "\ufeff*.log\r\n!keep.log\n/top\nbuild/\n# c\n\\#h\ndoc/**/*.pdf\nall/**\n!all/but\n{a,b}\nsp\\ \ntrail  \n[0-9].txt\n[!a]z\n",
		"sub/.gitignore", "!again.log\nx/y\n")
	for _, name := range strings.Split("a.log keep.log sub/again.log again.log top sub/top build/f sub/build #h doc/a.pdf doc/e/b.pdf all/f all/but "+
		"a {a,b} sp_ trail 1.txt az bz sub/x/y x/y sub/z.log", " ") {
		r.Put(strings.ReplaceAll(name, "_", " "), "hit")
	}
	r.Check(r.Sh(git + " init -q"))
	for _, dir := range []string{".", "sub"} {
		out, err := exec.Command(git, "-C", r.Call.Dir, "-c", "core.excludesFile=", "grep", "--untracked", "-n", "^hit", dir).Output()
		r.Check(err)
		r.Equal(slices.Sorted(slices.Values(found(r, args{"pattern": "^hit", "path": dir}))), slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(out)), "\n")))
	}
}
