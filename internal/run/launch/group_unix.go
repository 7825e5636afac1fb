//go:build unix

package launch

import (
	"os/exec"
	"syscall"
)

func leaveGroup(command *exec.Cmd) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = new(syscall.SysProcAttr)
	}
	command.SysProcAttr.Setpgid = true
}

// KillGroup ends the child, and those of its descendants that are still in its process group.
func (c *Child) KillGroup() {
	_ = syscall.Kill(-c.PID(), syscall.SIGKILL) // the group may be empty
	c.Kill()                                    // the child itself may have left it
}
