package debugger

import "syscall"

func replace(descriptor, with int) error { return syscall.Dup2(with, descriptor) }

// checkPeer leaves it to the modes of the socket and its folder.
func checkPeer(int) error { return nil }

func allowTracing() {}
