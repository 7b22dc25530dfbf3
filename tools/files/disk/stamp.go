package disk

import "io/fs"

// Stamp changes whenever a file does, except within one tick of the file system's clock.
type Stamp struct {
	Inode uint64
	Size  int64
	// Modified can be set by a program and survives a rename. Changed does neither. Both are Unix nanoseconds.
	Modified, Changed int64
}

// StampOf reads a file's stamp.
func StampOf(info fs.FileInfo) Stamp {
	inode, changed := identity(info)
	return Stamp{Inode: inode, Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changed}
}
