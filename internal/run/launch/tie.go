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

// startTied starts a process that dies with ddgen, however ddgen ends. Its own children do not.
func startTied(command *exec.Cmd) (*Child, error) {
	child, started := &Child{command: command, done: make(chan struct{})}, make(chan error)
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
		child.err = command.Wait()
		close(returned)
		untie()
		close(child.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return child, nil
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
