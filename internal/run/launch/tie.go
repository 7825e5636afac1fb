package launch

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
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
		untie := sync.OnceFunc(tie(command.Process.Pid))
		started <- nil
		returned := make(chan struct{})
		go untieWhenGone(command.Process, untie, returned)
		err := command.Wait()
		close(returned)
		untie()
		ended <- err
	}()
	return ended, <-started
}

// untieWhenGone covers a Wait that outlasts its process, because a child of that keeps its output open.
// The id is free meanwhile, and must not be killed once another process has it.
func untieWhenGone(process *os.Process, untie func(), returned <-chan struct{}) {
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) {
		select {
		case <-returned:
			return
		case <-ticker.C:
		}
	}
	untie()
}
