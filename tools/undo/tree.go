package undo

import (
	"bytes"
	"context"
	"encoding/gob"

	"errand/tools/files/disk"
)

// Tree is the state of a whole folder, in the order of disk.Walk.
type Tree []Entry

// Entry is one path in a Tree.
type Entry struct {
	Path  string
	Image Image
	// Stamp, unless it is zero, shows that the file is still as in Image without reading it.
	Stamp disk.Stamp
	// Closed marks a folder that could not be read. Nothing is known of what it holds.
	Closed bool
}

// PutTree saves a tree and returns its hash. Sweep keeps the content of a tree that a snapshot names.
func (l *Log) PutTree(ctx context.Context, tree Tree) (string, error) {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(tree); err != nil {
		return "", err
	}
	image, err := l.Put(ctx, bytes.NewReader(b.Bytes()))
	return image.Hash, err
}

// Tree loads a saved tree.
func (l *Log) Tree(hash string) (tree Tree, err error) {
	data, err := l.read(hash)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&tree)
	}
	return tree, err
}
