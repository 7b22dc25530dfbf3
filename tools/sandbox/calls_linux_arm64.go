package sandbox

import "golang.org/x/sys/unix"

const (
	auditArch = unix.AUDIT_ARCH_AARCH64
	sysChmod  = 1 << 20 // there is none
)

// The calls that differ between architectures, some with the position of an argument.
var (
	modeArgs     = map[uint32]uint32{unix.SYS_FCHMOD: 1, unix.SYS_FCHMODAT: 2, unix.SYS_FCHMODAT2: 2, unix.SYS_MKNODAT: 2}
	openFlagArgs = map[uint32]uint32{unix.SYS_OPENAT: 2}
	chowns       = []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT}
	legacyTimes  []uint32
)
