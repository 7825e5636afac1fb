//go:build !unix

package launch

import "os/exec"

func leaveGroup(*exec.Cmd) {}

// KillGroup is [Child.Kill], as there are no process groups here.
func (c *Child) KillGroup() { c.Kill() }
