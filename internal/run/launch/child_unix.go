//go:build unix

package launch

import (
	"cmp"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
)

var forwarded = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// reachedChildToo reports whether a signal is presumably the terminal's Ctrl-C, which goes
// to the whole foreground group. Many programs take a second one as an order to quit at once.
func reachedChildToo(received os.Signal) bool {
	if received != syscall.SIGINT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}

func exitOf(state *os.ProcessState) trace.Exit {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return trace.Exit{Status: Interrupted{status.Signal()}.Status(), Signal: status.Signal().String()}
	}
	return trace.Exit{Status: state.ExitCode()}
}

// Reraise ends ddgen by the signal that ended a child, for a parent that tells signals from statuses.
// It returns if there was none, or if Go would turn that signal into a stack dump of ddgen.
func Reraise(exit trace.Exit) {
	if exit.Signal == "" {
		return
	}
	switch fatal := syscall.Signal(exit.Status - 128); fatal {
	case syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP:
		Finish()
		scratch.Finish()
		signal.Reset(fatal)
		if syscall.Kill(os.Getpid(), fatal) == nil {
			time.Sleep(time.Second) // another thread may be the one to receive it
		}
	}
}

func leaveGroup(command *exec.Cmd) {
	command.SysProcAttr = cmp.Or(command.SysProcAttr, new(syscall.SysProcAttr))
	command.SysProcAttr.Setpgid = true
}

// KillGroup ends the child, and those of its descendants that are still in its process group.
func (c *Child) KillGroup() {
	_ = syscall.Kill(-c.PID(), syscall.SIGKILL) // the group may be empty
	c.Kill()                                    // the child itself may have left it
}
