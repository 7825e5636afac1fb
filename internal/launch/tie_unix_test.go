//go:build unix

package launch

import (
	"os/exec"
	"syscall"
	"testing"
)

// The death signal is not asked for here, so this is what every Unix but Linux relies on.
func TestKillerTakesOnlyTiedProcesses(t *testing.T) {
	sleep := func() *exec.Cmd {
		command := exec.Command("sleep", "600")
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		return command
	}
	tied, untied := sleep(), sleep()
	untieLast := tie(tied.Process.Pid)
	defer untieLast()
	tie(untied.Process.Pid)()
	Finish() // ends the killer's input, as ddgen's death does
	for command, want := range map[*exec.Cmd]syscall.Signal{tied: syscall.SIGKILL, untied: syscall.SIGTERM} {
		if command == untied {
			_ = command.Process.Signal(syscall.SIGTERM)
		}
		_ = command.Wait()
		if got := exitOf(command.ProcessState).Signal; got != want.String() {
			t.Errorf("a process ended with %q, want %q", got, want)
		}
	}
}
