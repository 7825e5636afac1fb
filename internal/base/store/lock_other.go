//go:build !(darwin || dragonfly || freebsd || linux || netbsd || openbsd)

package store

import "os"

// HoldTrace does nothing here, and the id in a trace's name tells whether it is being written.
func HoldTrace(*os.File) {}

func holdShared(string) {}

func tryLock(string, bool) (state lockState, release func()) { return unknown, func() {} }
