//go:build linux || darwin

package disk

import (
	"io/fs"
	"os"
	"syscall"
)

func keepOwner(f *os.File, old fs.FileInfo) {
	stat := old.Sys().(*syscall.Stat_t)
	_ = f.Chown(int(stat.Uid), int(stat.Gid)) // only root may give a file away
}
