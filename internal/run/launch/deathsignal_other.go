//go:build !linux

package launch

import "os/exec"

func askForDeathSignal(*exec.Cmd) {}
