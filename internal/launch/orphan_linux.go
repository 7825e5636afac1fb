package launch

import (
	"os/exec"
	"syscall"
)

// dieWithParent passes on SIGKILL, which ddgen cannot catch.
func dieWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
