//go:build unix

package store

import "syscall"

// alive avoids os.FindProcess, which on Linux starts a child to probe for pidfd support.
// A process that may not be signalled is another user's, and so not one of this store's.
func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }
