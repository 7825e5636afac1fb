//go:build !unix

package launch

import (
	"os"
	"os/exec"

	"github.com/ddgen/ddgen/logging/trace"
)

var forwarded = []os.Signal{os.Interrupt}

// reachedChildToo is always so: a console sends Ctrl-C to every process that is attached to it.
func reachedChildToo(os.Signal) bool { return true }

func exitOf(state *os.ProcessState) trace.Exit { return trace.Exit{Status: state.ExitCode()} }

// Reraise does nothing: no process dies by a signal here.
func Reraise(trace.Exit) {}

func leaveGroup(*exec.Cmd) {}

// KillGroup is [Child.Kill], as there are no process groups here.
func (c *Child) KillGroup() { c.Kill() }
