package supervisor

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

const descriptors = "/proc/self/fd"

// What package syscall lacks. System calls from 424 on have the same number on every architecture that we run on.
const (
	sysMountSetattr         = 442
	sysLandlockCreate       = 444
	sysLandlockAddRule      = 445
	sysLandlockRestrictSelf = 446
	prSetChildSubreaper     = 36
	prSetNoNewPrivs         = 38
	rlimitNproc             = 6
	oPath                   = 0x200000
	capDACOverride          = 1 << 1
	capFowner               = 1 << 3
)

// confine restricts the calling thread for good. It returns a descriptor for the server, or -1.
func confine(spec *Spec) (handed int, err error) {
	handed = -1
	if len(spec.Mounts) > 0 {
		if err := buildRoot(spec); err != nil {
			return -1, err
		}
		if handed, err = loopback(spec.Listen); err != nil {
			return -1, failed("set up", "the loopback interface", err)
		}
	}
	// Not dumpable: the command can neither trace our other, unconfined threads nor read their memory.
	for option, value := range map[uintptr]uintptr{syscall.PR_SET_DUMPABLE: 0, prSetChildSubreaper: 1, prSetNoNewPrivs: 1} {
		if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0); errno != 0 {
			return -1, os.NewSyscallError("prctl", errno)
		}
	}
	for _, step := range []func(*Spec) error{setLimits, landlock, dropCapabilities} {
		if err := step(spec); err != nil {
			return -1, err
		}
	}
	sysSeccomp := map[string]uintptr{"amd64": 317, "arm64": 277}[runtime.GOARCH]
	filter := make([]syscall.SockFilter, len(spec.Filter)/8)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&filter[0])), 8*len(filter)), spec.Filter)
	for i := range filter {
		if filter[i].K == ConfinedThread {
			filter[i].K = uint32(syscall.Gettid())
		}
	}
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// With waitKillable, a signal cannot make a call fail once the broker has begun to carry it out.
	const setModeFilter, newListener, waitKillable = 1, 8, 32
	var flags uintptr
	if spec.Notify {
		flags = newListener | waitKillable
	}
	fd, _, errno := syscall.Syscall(sysSeccomp, setModeFilter, flags, uintptr(unsafe.Pointer(&program)))
	if spec.Notify {
		handed = int(fd)
	}
	return handed, check("seccomp", errno)
}

func check(call string, errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return os.NewSyscallError(call, errno)
}

func setLimits(spec *Spec) error {
	var system syscall.Sysinfo_t
	if err := syscall.Sysinfo(&system); err != nil {
		return err
	}
	for resource, value := range map[int]int{
		syscall.RLIMIT_CORE: 0,
		// RLIMIT_AS would break Go, Node and Java. The limit binds us too, so it allows for what we have mapped.
		syscall.RLIMIT_DATA: spec.Memory + field(procFile(os.Getpid(), "status"), "VmData:")<<10,
		// This counts the user's threads everywhere, and never binds root. It only backs up exceeded.
		rlimitNproc: int(system.Procs) + 8*spec.Processes + 1024,
	} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err != nil {
			return err
		}
		lower := min(limit.Max, uint64(value))
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: lower, Max: lower}); err != nil {
			return os.NewSyscallError("setrlimit", err)
		}
	}
	// The command must not starve the server, nor the threads that watch it. This fails only if we are lower already.
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, 5)
	return nil
}

func landlock(spec *Spec) error {
	if len(spec.Grants) == 0 {
		return nil
	}
	attr := struct{ files, network, scoped uint64 }{files: uint64(spec.Handled), scoped: uint64(spec.Scoped)}
	ruleset, _, errno := syscall.Syscall(sysLandlockCreate, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return check("Landlock, version 3 or later", errno)
	}
	for _, grant := range spec.Grants {
		fd, err := syscall.Open(grant.Path, oPath|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
		if err != nil {
			continue // what is gone is not granted
		}
		const pathBeneath = 1
		rule := struct {
			rights uint64
			fd     int32
		}{uint64(grant.Rights), int32(fd)}
		_, _, errno = syscall.Syscall6(sysLandlockAddRule, ruleset, pathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		_ = syscall.Close(fd)
		if errno != 0 {
			return failed("grant", grant.Path, errno)
		}
	}
	_, _, errno = syscall.Syscall(sysLandlockRestrictSelf, ruleset, 0, 0)
	return check("landlock_restrict_self", errno)
}

// dropCapabilities leaves root only the right to work on files that others own, as in a folder mounted into
// a container. Neither mounts nor Landlock yield to that right. With no_new_privs, exec gives nothing back.
func dropCapabilities(*Spec) error {
	header := struct{ version, pid uint32 }{version: 0x20080522}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	call := func(number uintptr) syscall.Errno {
		_, _, errno := syscall.RawSyscall(number, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
		return errno
	}
	var keep uint32
	if os.Getuid() == 0 && call(syscall.SYS_CAPGET) == 0 {
		keep = sets[0].permitted & (capDACOverride | capFowner)
	}
	clear(sets[:])
	sets[0].effective, sets[0].permitted = keep, keep
	return check("capset", call(syscall.SYS_CAPSET))
}

// loopback brings up the new network namespace's only interface, and listens there if asked.
func loopback(listen bool) (int, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	request := struct {
		name  [16]byte
		flags uint16
		_     [22]byte
	}{name: [16]byte{'l', 'o'}, flags: syscall.IFF_UP}
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return -1, errno
	}
	if !listen {
		return -1, nil
	}
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: ProxyPort}); err != nil {
		return -1, err
	}
	return fd, syscall.Listen(fd, 128)
}
