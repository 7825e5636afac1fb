package gate

import "sync"

// A replay that also has a [Clock] is a debugger's, which may end it at any event and let the program go on.

// unbranched is locked until [Branch]. It is nil if the process is not such a replay.
var unbranched *sync.RWMutex

// MayBranch reports whether the process began as a replay that a debugger may end.
//
//go:norace
func MayBranch() bool { return unbranched != nil }

// Branch ends the replay. All goroutines must be halted.
//
//go:norace
func Branch() {
	Installed.Recording = nil
	unbranched.Unlock()
}

// AwaitBranch returns true once a debugger has ended the replay, and false at once if none may.
//
//go:norace
func AwaitBranch() bool {
	if MayBranch() {
		unbranched.RLock()
		defer unbranched.RUnlock()
	}
	return MayBranch()
}
