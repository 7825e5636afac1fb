package launch

import (
	"os/exec"
	"syscall"
)

// askForDeathSignal has the kernel kill the child when the thread that started it ends.
// That holds from the child's first instruction, until it changes its user or calls exec on another thread.
func askForDeathSignal(command *exec.Cmd) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = new(syscall.SysProcAttr)
	}
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
