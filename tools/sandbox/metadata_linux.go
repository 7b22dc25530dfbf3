//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Landlock does not govern modes and times. Forbidding these calls would break git and tar,
// so the broker makes them, for files where the command may write.

func (r *request) chmod(dir int, path, mode uint64, flags int) error {
	return r.change(dir, path, flags, func(file string) error { return unix.Chmod(file, uint32(mode)&0o3777) })
}

func (r *request) utimensat() error {
	var times []unix.Timespec // nil means now
	if r.args[2] != 0 {
		times = make([]unix.Timespec, 2)
		data, err := r.read(r.args[2], binary.Size(times))
		if err != nil {
			return err
		}
		if _, err := binary.Decode(data, binary.NativeEndian, times); err != nil {
			return unix.EFAULT
		}
	}
	return r.change(r.int(0), r.args[1], r.int(3), func(file string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, file, times, 0) })
}

// change opens the file that the caller means, and only then asks where it lies, so no link can be swapped in between.
func (r *request) change(dir int, address uint64, flags int, apply func(file string) error) error {
	var path string
	if address != 0 {
		data, err := r.read(address, unix.PathMax)
		if err != nil {
			return err
		}
		data, _, ended := bytes.Cut(data, []byte{0})
		if path = string(data); !ended {
			return unix.ENAMETOOLONG
		}
		if path == "" && flags&unix.AT_EMPTY_PATH == 0 {
			return unix.ENOENT
		}
	}
	base := r.proc("cwd")
	if dir != unix.AT_FDCWD {
		base = r.proc("fd/%d", dir)
	}
	how := unix.O_PATH | unix.O_CLOEXEC
	if path != "" && flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how |= unix.O_NOFOLLOW
	}
	if own, ok := strings.CutPrefix(path, "/proc/self/"); ok { // the C library's way to change an open file
		path = r.proc("%s", own)
	} else if path == "" {
		path = base
	} else if path[0] != '/' {
		path = base + "/" + path
	}
	fd, err := unix.Open(path, how, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	file := fmt.Sprint("/proc/self/fd/", fd)
	location, err := os.Readlink(file)
	if err != nil {
		return err
	}
	if within(location, r.spec.Temp) || !r.ReadOnly && within(location, r.view.dir) {
		return apply(file)
	}
	return unix.EPERM
}
