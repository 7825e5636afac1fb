package launch

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// askForDeathSignal has the kernel kill the child when the thread that started it ends.
// That holds from the child's first instruction, until it changes its user or calls exec on another thread.
func askForDeathSignal(command *exec.Cmd) {
	command.SysProcAttr = cmp.Or(command.SysProcAttr, new(syscall.SysProcAttr))
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

// TieChildren ties to ddgen the processes that a library starts out of its sight, as go/packages does with the
// go command. It looks for them several times a second, until stop is called.
func TieChildren() (stop func()) {
	done := make(chan struct{})
	var looking sync.WaitGroup
	looking.Go(func() {
		untie := func() {}
		for {
			select {
			case <-done:
				untie()
				return
			case <-time.After(100 * time.Millisecond):
				previous := untie
				untie = tie(children()...)
				previous()
			}
		}
	})
	return func() {
		close(done)
		looking.Wait()
	}
}

// children returns ddgen's children in its own process group, which leaves out the killer.
func children() (pids []int) {
	parent, group := strconv.Itoa(os.Getpid()), strconv.Itoa(syscall.Getpgrp())
	entries, _ := os.ReadDir("/proc") // without it, nothing more is tied
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The state, the parent and the group follow the name, which is in parentheses and may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 2 && string(fields[1]) == parent && string(fields[2]) == group {
			pids = append(pids, pid)
		}
	}
	return pids
}
