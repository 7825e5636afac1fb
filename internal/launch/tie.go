package launch

import (
	"os/exec"
	"runtime"
)

// Run is [exec.Cmd.Run] for a process that dies with ddgen.
func Run(command *exec.Cmd) error {
	ended, err := startTied(command)
	if err != nil {
		return err
	}
	return <-ended
}

// startTied starts a process that dies with ddgen, however ddgen ends. Its own children do not.
// The channel gives the result of [exec.Cmd.Wait].
func startTied(command *exec.Cmd) (<-chan error, error) {
	started, ended := make(chan error), make(chan error, 1)
	askForDeathSignal(command)
	go func() {
		// The death signal follows the thread, which must therefore outlast the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := command.Start(); err != nil {
			started <- err
			return
		}
		untie := tie(command.Process.Pid)
		started <- nil
		err := command.Wait()
		untie()
		ended <- err
	}()
	return ended, <-started
}
