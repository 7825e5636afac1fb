//go:build !linux

package launch

import (
	"os"
	"os/exec"
)

func askForDeathSignal(*exec.Cmd) {}

// EndTree interrupts a child of ddgen. Its descendants cannot be found here, and end with their work.
func EndTree(child *os.Process) error {
	if child.Signal(os.Interrupt) != nil { // as on Windows
		return child.Kill()
	}
	return nil
}

// TieChildren does nothing here. A go command that a library has started finishes its listing, and ends.
func TieChildren() (stop func()) { return func() {} }
