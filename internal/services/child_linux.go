package services

import (
	"os"
	"syscall"
)

const nobody = 65534

// bound ends a server with this process, however that ends.
func bound(signal syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: signal}
}

// unprivileged is bound for PostgreSQL, which refuses to run as root.
func unprivileged(files ...string) (*syscall.SysProcAttr, error) {
	attr := bound(syscall.SIGQUIT)
	if os.Geteuid() != 0 {
		return attr, nil
	}
	attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	for _, file := range files {
		if err := os.Chown(file, nobody, nobody); err != nil {
			return nil, err
		}
	}
	return attr, nil
}
