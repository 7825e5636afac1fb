//go:build !unix

package launch

import "os/exec"

func leaveGroup(*exec.Cmd) {}
