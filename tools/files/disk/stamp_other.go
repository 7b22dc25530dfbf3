//go:build !linux && !darwin

package disk

import (
	"io/fs"
	"os"
)

func identity(info fs.FileInfo) (inode uint64, changed int64) { return 0, info.ModTime().UnixNano() }

func keepOwner(*os.File, fs.FileInfo) {}
