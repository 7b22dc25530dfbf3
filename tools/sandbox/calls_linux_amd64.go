package sandbox

import "golang.org/x/sys/unix"

const (
	auditArch = unix.AUDIT_ARCH_X86_64
	sysChmod  = unix.SYS_CHMOD
)

// The calls that differ between architectures, some with the position of an argument.
var (
	modeArgs = map[uint32]uint32{
		unix.SYS_FCHMOD: 1, unix.SYS_FCHMODAT: 2, unix.SYS_FCHMODAT2: 2, unix.SYS_MKNODAT: 2, unix.SYS_CHMOD: 1, unix.SYS_CREAT: 1, unix.SYS_MKNOD: 1,
	}
	openFlagArgs = map[uint32]uint32{unix.SYS_OPENAT: 2, unix.SYS_OPEN: 1}
	chowns       = []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_CHOWN, unix.SYS_LCHOWN}
	legacyTimes  = []uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
)
