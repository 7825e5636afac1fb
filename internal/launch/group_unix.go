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
