//go:build !linux

package services

import "syscall"

func bound(syscall.Signal) *syscall.SysProcAttr { return nil }

func unprivileged(...string) (*syscall.SysProcAttr, error) { return nil, nil }
