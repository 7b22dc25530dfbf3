package supervisor

import (
	"os"
	"slices"
	"strconv"
	"syscall"
)

// Session returns the session of a process or thread, or -1.
func Session(pid int) int {
	sid, _, errno := syscall.RawSyscall(syscall.SYS_GETSID, uintptr(pid), 0, 0)
	if errno != 0 {
		return -1
	}
	return int(sid)
}

// Members lists a command's processes. In a PID namespace, where the supervisor is 1, they are all the others.
// Elsewhere they are its session, which seccomp does not let them leave.
func Members(supervisor int) (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && pid != supervisor && (supervisor == 1 || Session(pid) == supervisor) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillSession kills what it finds of a supervisor's session, and reports whether any of it was still running.
func KillSession(supervisor int) (running bool) {
	for _, pid := range slices.Backward(Members(supervisor)) {
		// A signal to the group also reaches a child that is being forked.
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 && group != supervisor {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
		running = running || field(procFile(pid, "status"), "VmSize:") > 0 // a zombie has no memory
	}
	return running
}

func killAll(int) {
	if self := os.Getpid(); self == 1 {
		_ = syscall.Kill(-1, syscall.SIGKILL)
	} else {
		KillSession(self)
	}
}

// exceeded names the limit that the command's processes have passed together, or returns "".
func exceeded(spec *Spec) string {
	pids := Members(os.Getpid())
	if len(pids) > spec.Processes {
		return "processes"
	}
	threads, resident := 0, make([]int, len(pids))
	total := 0
	for i, pid := range pids {
		status := procFile(pid, "status")
		threads += field(status, "Threads:")
		resident[i] = (field(status, "RssAnon:") + field(status, "RssShmem:")) << 10
		total += resident[i]
	}
	if threads > 8*spec.Processes {
		return "processes"
	}
	// That total counts a page once for each fork that shares it. The fair share is slow to get, so ask only now.
	for i := 0; i < len(pids) && total > spec.Memory; i++ {
		if share := field(procFile(pids[i], "smaps_rollup"), "Pss:") << 10; share > 0 && share < resident[i] {
			total -= resident[i] - share
		}
	}
	if total > spec.Memory {
		return "memory"
	}
	return ""
}

func procFile(pid int, name string) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name) // it may have exited
	return string(data)
}

// field returns the number on the line that starts with key, or 0.
func field(text, key string) (n int) {
	for i := 1; i+len(key) < len(text); i++ {
		if text[i-1] != '\n' || text[i:i+len(key)] != key {
			continue
		}
		for ; i < len(text) && text[i] != '\n'; i++ {
			if digit := text[i] - '0'; digit <= 9 {
				n = n*10 + int(digit)
			}
		}
		break
	}
	return n
}
