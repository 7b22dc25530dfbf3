package supervisor

import "syscall"

const descriptors = "/dev/fd"

// confine has little to do here: the command is sandbox-exec, which confines itself.
func confine(*Spec) (int, error) {
	return -1, syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
}

// killAll relies on the profile, which forbids leaving the process group.
func killAll(command int) { _ = syscall.Kill(-command, syscall.SIGKILL) }

func exceeded(*Spec) string { return "" }
