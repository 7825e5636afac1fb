//go:build !linux

package launch

import "os/exec"

func askForDeathSignal(*exec.Cmd) {}

// TieChildren does nothing here. A go command that a library has started finishes its listing, and ends.
func TieChildren() (stop func()) { return func() {} }
