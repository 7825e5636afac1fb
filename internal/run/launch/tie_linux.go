package launch

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"slices"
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
func children() []int { return childrenOf(os.Getpid()) }

// childrenOf returns those children of a process that are in ddgen's process group.
func childrenOf(pid int) (pids []int) {
	parent, group := strconv.Itoa(pid), strconv.Itoa(syscall.Getpgrp())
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

// EndTree kills a child of ddgen and its descendants. A go command that ends leaves its compilers running.
func EndTree(child *os.Process) error {
	if err := child.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	// A stopped process starts no child and waits for none, so its children keep their ids.
	tree := []int{child.Pid}
	for i := 0; i < len(tree); i++ {
		for _, pid := range childrenOf(tree[i]) {
			_ = syscall.Kill(pid, syscall.SIGSTOP) // it may have ended by itself
			tree = append(tree, pid)
		}
	}
	for _, pid := range slices.Backward(tree[1:]) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return child.Kill()
}
