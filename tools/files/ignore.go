package files

import (
	"bytes"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"errand/tools/files/disk"
)

const maxIgnoreFile = 1 << 20

// ignores holds the rules of the .gitignore files from the workspace down to one folder.
type ignores []ignoreRule

type ignoreRule struct {
	dir, pattern             string
	keep, folders, wholePath bool
}

// with adds the rules in a folder's .gitignore.
func (list ignores) with(root *os.Root, dir string) ignores {
	f, _, err := disk.Open(root, path.Join(dir, ".gitignore"))
	if err != nil {
		return list
	}
	defer f.Close()
	text, _ := io.ReadAll(decode(io.LimitReader(f, maxIgnoreFile)))
	return append(slices.Clip(list), parseIgnores(dir, text)...)
}

func parseIgnores(dir string, text []byte) (list ignores) {
	braces := strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`) // git gives them no meaning
	for raw := range bytes.Lines(text) {
		line := strings.TrimRight(string(raw), " \r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) {
			line += " "
		}
		r := ignoreRule{dir: dir}
		line, r.keep = strings.CutPrefix(line, "!")
		line, r.folders = strings.CutSuffix(line, "/")
		if r.wholePath = strings.Contains(line, "/"); strings.HasSuffix(line, "/**") {
			line += "/*" // all inside the folder, but not the folder
		}
		if r.pattern = braces.Replace(strings.TrimPrefix(line, "/")); doublestar.ValidatePattern(r.pattern) {
			list = append(list, r)
		}
	}
	return list
}

// hide reports whether git would ignore a path whose folders it does not ignore. The last match decides.
func (list ignores) hide(name string, folder bool) bool {
	for _, r := range slices.Backward(list) {
		subject := path.Base(name)
		if r.wholePath {
			subject = below(r.dir, name)
		}
		if (folder || !r.folders) && doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.keep
		}
	}
	return false
}
