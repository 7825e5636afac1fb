//go:build unix

package launch

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"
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

func TestEndedProcessIsUntiedWhileItsOutputIsOpen(t *testing.T) {
	input, hold, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	command := exec.Command("sh", "-c", "cat <&3 &")
	command.Stdout, command.ExtraFiles = io.Discard, []*os.File{input}
	child, err := startTied(command)
	if err != nil {
		t.Fatal(err)
	}
	defer Finish()
	isTied := func() bool {
		killer.Lock()
		defer killer.Unlock()
		return slices.Contains(killer.pids, command.Process.Pid)
	}
	for giveUp := time.Now().Add(time.Minute); isTied() && time.Now().Before(giveUp); {
		time.Sleep(10 * time.Millisecond)
	}
	if isTied() {
		t.Error("the id of a process that has ended would still be killed")
	}
	hold.Close()
	<-child.Done()
}
