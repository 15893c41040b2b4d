//go:build !windows

package service

import "syscall"

func newRunKey(Service) manager { return nil }

func windowless() *syscall.SysProcAttr { return nil }
