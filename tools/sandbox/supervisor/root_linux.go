package supervisor

import (
	"os"
	"path"
	"strconv"
	"syscall"
	"unsafe"
)

// host is where the machine's own root hangs while the new one is built.
const host = "/.host"

// Mount attributes.
const (
	readOnly = 1
	noSuid   = 2
	noDev    = 4
)

// buildRoot replaces the root with an empty one that holds only the spec's mounts.
func buildRoot(spec *Spec) error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return failed("mount", "/", err)
	}
	// Any folder would do as a foothold: pivot_root uncovers it again.
	const foothold = "/dev"
	if err := tmpfs(foothold, "mode=755"); err != nil {
		return failed("mount", foothold, err)
	}
	if err := os.Mkdir(foothold+host, 0o700); err != nil {
		return err
	}
	if err := syscall.PivotRoot(foothold, foothold+host); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	if err := syscall.Chdir("/"); err != nil {
		return err
	}
	seal := []string{"/"}
	for _, m := range spec.Mounts {
		err := place(m)
		if os.IsNotExist(err) && m.Path != spec.Dir {
			continue // uninstalled since the server looked
		}
		if err == nil {
			err = attach(m, host, spec, &seal)
		}
		if err != nil {
			return failed("mount", m.Path, err)
		}
	}
	if err := syscall.Unmount(host, syscall.MNT_DETACH); err != nil {
		return failed("unmount", host, err)
	}
	if err := syscall.Rmdir(host); err != nil {
		return err
	}
	// Others may be changing the workspace. Only now can no link that they plant in it lead to the machine's files.
	for _, m := range spec.Inner {
		if err := attach(m, "", spec, &seal); err != nil {
			return failed("mount", m.Path, err)
		}
	}
	for _, dir := range seal {
		if err := restrict(dir, readOnly, false); err != nil {
			return failed("seal", dir, err)
		}
	}
	return nil
}

// place makes something to mount on.
func place(m Mount) error {
	switch m.Kind {
	case Cover:
		return nil
	case Scratch, Proc:
		return os.MkdirAll(m.Path, 0o755)
	}
	if err := os.MkdirAll(path.Dir(m.Path), 0o755); err != nil || m.Kind == Link {
		return err
	}
	source, err := os.Stat(host + m.Path)
	if err != nil {
		return err
	}
	if source.IsDir() {
		return os.MkdirAll(m.Path, 0o755)
	}
	return syscall.Mknod(m.Path, syscall.S_IFREG, 0)
}

// attach mounts one entry. It adds to seal the folders that become read-only once all is mounted beneath them.
func attach(m Mount, from string, spec *Spec, seal *[]string) error {
	switch m.Kind {
	case Link:
		return syscall.Symlink(m.Target, m.Path)
	case Scratch:
		return tmpfs(m.Path, "mode=1777,size="+strconv.Itoa(spec.Memory))
	case Proc: // read-only, or root could write to /proc/sys
		return syscall.Mount("proc", m.Path, "proc", syscall.MS_RDONLY|syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, "")
	case Cover:
		if info, err := os.Stat(m.Path); err == nil && info.IsDir() {
			*seal = append(*seal, m.Path)
			return tmpfs(m.Path, "mode=111")
		}
		return bind("/dev/null", m.Path, readOnly|noDev) // a device that nobody may open, not even root
	case Device:
		return bind(from+m.Path, m.Path, readOnly)
	case Writable:
		return bind(from+m.Path, m.Path, noDev)
	}
	return bind(from+m.Path, m.Path, readOnly|noDev)
}

func tmpfs(dir, options string) error {
	return syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_NOSUID|syscall.MS_NODEV, options)
}

func bind(source, target string, attributes uint64) error {
	if err := syscall.Mount(source, target, "", syscall.MS_BIND|syscall.MS_REC, ""); err != nil {
		return err
	}
	return restrict(target, attributes|noSuid, true)
}

func restrict(target string, attributes uint64, recursive bool) error {
	name, err := syscall.BytePtrFromString(target)
	if err != nil {
		return err
	}
	var flags uintptr
	if recursive {
		flags = 0x8000
	}
	attr := [4]uint64{attributes}
	// The path is absolute, so the folder's descriptor is ignored.
	_, _, errno := syscall.Syscall6(sysMountSetattr, 0, uintptr(unsafe.Pointer(name)), flags, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	return check("mount_setattr", errno)
}
