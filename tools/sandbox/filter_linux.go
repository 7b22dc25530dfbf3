//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"errand/tools/sandbox/supervisor"
)

// rule gives a system call's verdict if all its tests hold. The first rule that matches decides; with none, the call is allowed.
type rule struct {
	call, verdict uint32
	tests         []test
}

// test holds if (the low half of an argument & mask == value) is equal.
type test struct {
	arg, mask, value uint32
	equal            bool
}

func is(arg, value uint32) test    { return test{arg, ^uint32(0), value, true} }
func hasAny(arg, bits uint32) test { return test{arg, bits, 0, false} }

const (
	allow       = unix.SECCOMP_RET_ALLOW
	ask         = unix.SECCOMP_RET_USER_NOTIF // the broker answers
	pretend     = unix.SECCOMP_RET_ERRNO      // reports success and does nothing
	forbid      = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent      = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS) // programs then fall back on an older call
	unsupported = unix.SECCOMP_RET_ERRNO | uint32(unix.EOPNOTSUPP)
	// lastCall is the newest system call that these rules have considered.
	lastCall = unix.SYS_MSEAL
)

type rules []rule

func (r *rules) on(call, verdict uint32, tests ...test) { *r = append(*r, rule{call, verdict, tests}) }

func (r *rules) all(verdict uint32, calls ...uint32) {
	for _, call := range calls {
		r.on(call, verdict)
	}
}

func socketType(kind uint32) test { return test{1, 0xf, kind, true} }

// everywhere holds at every level.
func (r *rules) everywhere() {
	// Seccomp cannot see into the arguments of the first three; the memory limit cannot see what the rest hold.
	r.all(absent, unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3, unix.SYS_OPENAT2, unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
	r.all(forbid, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV,
		unix.SYS_PIDFD_GETFD, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_FANOTIFY_INIT, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD)
	r.on(unix.SYS_CLONE, forbid, hasAny(0, unix.CLONE_NEWUSER|unix.CLONE_PARENT))

	// Unix sockets reach Docker, D-Bus and ssh-agent. So could one end of a datagram pair.
	r.on(unix.SYS_SOCKETPAIR, allow, is(0, unix.AF_UNIX), socketType(unix.SOCK_STREAM))
	r.on(unix.SYS_SOCKETPAIR, allow, is(0, unix.AF_UNIX), socketType(unix.SOCK_SEQPACKET))
	r.all(forbid, unix.SYS_SOCKETPAIR)

	// A set-user-ID file left in the workspace would let whoever runs it be the server's user.
	for call, mode := range modeArgs {
		r.on(call, forbid, hasAny(mode, unix.S_ISUID))
	}
	for call, flags := range openFlagArgs {
		r.on(call, forbid, hasAny(flags, unix.O_CREAT|unix.O_TMPFILE&^unix.O_DIRECTORY), hasAny(flags+1, unix.S_ISUID))
	}
	// Owners never change. As root, tar and cp insist on changing them, so they are told that it worked.
	chown := forbid
	if os.Getuid() == 0 {
		chown = pretend
	}
	r.all(chown, chowns...)
}

// withoutNamespaces closes what Landlock leaves open: the network, other processes, and the metadata of files.
func (r *rules) withoutNamespaces(supervisorID uint32) {
	// A TCP socket is harmless while it can neither connect nor listen. Fast Open connects by sending.
	for _, protocol := range []uint32{0, unix.IPPROTO_TCP} {
		r.on(unix.SYS_SOCKET, allow, is(0, unix.AF_INET), socketType(unix.SOCK_STREAM), is(2, protocol))
	}
	r.all(forbid, unix.SYS_BIND, unix.SYS_LISTEN)
	for call, flags := range map[uint32]uint32{unix.SYS_SENDTO: 3, unix.SYS_SENDMSG: 2, unix.SYS_SENDMMSG: 3} {
		r.on(call, forbid, hasAny(flags, unix.MSG_FASTOPEN))
	}
	for call := range brokered {
		r.on(call, ask)
	}

	// The session marks the command's processes, and the process group tells the supervisor from them.
	r.all(pretend, unix.SYS_SETSID)
	r.on(unix.SYS_SETPGID, forbid, is(1, supervisorID))
	r.all(absent, unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_INOTIFY_ADD_WATCH)
	r.on(unix.SYS_FCNTL, forbid, is(1, unix.F_SETOWN))
	r.on(unix.SYS_FCNTL, forbid, is(1, unix.F_SETOWN_EX))
	r.on(unix.SYS_FCNTL, forbid, is(1, unix.F_SETLEASE))
	r.on(unix.SYS_SETPRIORITY, allow, is(0, unix.PRIO_PROCESS), is(1, 0))
	r.all(forbid, unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET)
	for _, call := range []uint32{unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR} {
		r.on(call, forbid, hasAny(0, ^uint32(0)))
	}

	r.all(absent, legacyTimes...)
	r.all(unsupported, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR,
		unix.SYS_FREMOVEXATTR, unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR)
	// Only the requests for terminals and pipes. Others set a file's flags, even through a descriptor opened for reading.
	r.on(unix.SYS_IOCTL, allow, test{1, 0xff00, 'T' << 8, true})
	r.all(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOTTY), unix.SYS_IOCTL)
}

// scopedSignals leaves signals to Landlock, which counts the thread that started the command as one of its own.
func (r *rules) scopedSignals(supervisorID uint32) {
	for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO} {
		r.on(call, forbid, is(0, supervisorID))
		r.on(call, forbid, is(0, supervisor.ConfinedThread))
		r.on(call, allow)
	}
}

// filter returns the seccomp program for a level.
func filter(level Level, supervisorID int, scoped bool) (string, error) {
	var r rules
	r.everywhere()
	if level == Landlock {
		if scoped {
			r.scopedSignals(uint32(supervisorID))
		}
		r.withoutNamespaces(uint32(supervisorID))
	} else {
		r.on(unix.SYS_SOCKET, allow, is(0, unix.AF_INET))
		r.on(unix.SYS_SOCKET, allow, is(0, unix.AF_INET6))
		r.on(unix.SYS_PRLIMIT64, forbid, is(0, 1)) // the supervisor's own
	}
	r.all(unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT), unix.SYS_SOCKET)
	program, err := binary.Append(nil, binary.NativeEndian, r.assemble())
	return string(program), err
}

func (r rules) assemble() []unix.SockFilter {
	const number, arch, args = 0, 4, 16 // offsets in struct seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(op uint16, value uint32, yes, no int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | op, K: value, Jt: uint8(yes), Jf: uint8(no)}
	}
	give := func(verdict uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: verdict} }

	// Other calling conventions number their calls differently; x32's lie above lastCall.
	program := []unix.SockFilter{
		load(arch), jump(unix.BPF_JEQ, auditArch, 1, 0), give(absent),
		load(number), jump(unix.BPF_JGT, lastCall, 0, 1), give(absent),
	}
	for _, rule := range r {
		// Built backwards, so that each test knows how far it is to the rule's end.
		body := []unix.SockFilter{give(rule.verdict)}
		for _, t := range rule.tests {
			check := jump(unix.BPF_JEQ, t.value, len(body), 0)
			if t.equal {
				check.Jt, check.Jf = check.Jf, check.Jt
			}
			body = slices.Insert(body, 0, load(args+8*t.arg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: t.mask}, check)
		}
		if len(rule.tests) > 0 {
			body = append(body, load(number))
		}
		program = append(append(program, jump(unix.BPF_JEQ, rule.call, 0, len(body))), body...)
	}
	return append(program, give(allow))
}
