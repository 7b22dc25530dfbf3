package undo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"errand/store"
)

// maxDiff bounds each side of a diff.
const maxDiff = 4 << 20

// File is a file or link that a task changed.
type File struct {
	Path   string `json:"path"`
	Change string `json:"change" enum:"created,changed,deleted"`
}

func isFile(image Image) bool { return image.Exists() && !image.Mode.IsDir() }

// Files lists the files that a task changed, by path. It costs one query, and does not check the task's owner.
func (l *Log) Files(ctx context.Context, task string) ([]File, error) {
	changes, err := l.db.Changes(ctx, task)
	files := []File{}
	for _, c := range changes {
		switch was, is := isFile(c.Before), isFile(c.After); {
		case c.Kind != store.FileKind || c.Before == c.After:
		case was && is:
			files = append(files, File{c.Resource, "changed"})
		case is:
			files = append(files, File{c.Resource, "created"})
		case was:
			files = append(files, File{c.Resource, "deleted"})
		}
	}
	return files, err
}

// Diff returns a unified diff of what a task did to a file, or one line that says why there is none.
// It checks neither the task's owner nor file_read. The errors wrap store.ErrNotFound and ErrExpired.
func (l *Log) Diff(ctx context.Context, task, name string) (string, error) {
	c, err := l.db.ChangeOf(ctx, task, store.FileKind, name)
	if err != nil {
		return "", fmt.Errorf("a change to %s by task %s: %w", name, task, err)
	}
	if set, err := l.db.ChangeSet(ctx, task); err != nil {
		return "", err
	} else if set.Expired {
		return "", fmt.Errorf("%w or compare %s: its copies have expired", ErrExpired, name)
	}
	labels := [2]string{"a/" + name, "b/" + name}
	var texts [2][]byte
	for i, image := range []Image{c.Before, c.After} {
		if !isFile(image) {
			labels[i] = "/dev/null"
			continue
		}
		if image.Size > maxDiff {
			return name + " is too large to compare\n", nil
		}
		if texts[i], err = l.read(image.Hash); errors.Is(err, errNoCopy) {
			return "No copy of " + name + " was kept\n", nil
		} else if err != nil {
			return "", err
		}
		if !utf8.Valid(texts[i]) || bytes.IndexByte(texts[i], 0) >= 0 {
			return name + " is not UTF-8 text, so it cannot be compared\n", nil
		}
	}
	// The first line is the command that would give this diff.
	_, text, _ := bytes.Cut(diff.Diff(labels[0], texts[0], labels[1], texts[1]), []byte("\n"))
	if isFile(c.Before) && isFile(c.After) && c.Before.Mode != c.After.Mode {
		return fmt.Sprintf("old mode %v\nnew mode %v\n%s", c.Before.Mode, c.After.Mode, text), nil
	}
	return string(text), nil
}
