package launch

import (
	"os/exec"
	"slices"
	"testing"
)

func TestChildrenThatOthersStartedAreTied(t *testing.T) {
	command := exec.Command("sleep", "600")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer tie(children()...)()
	if got := children(); !slices.Equal(got, []int{command.Process.Pid}) {
		t.Errorf("the children are %v, want only %d and not the killer", got, command.Process.Pid)
	}
	tie(children()...)() // another look has ended, and the first still holds
	Finish()
	_ = command.Wait()
	if got := exitOf(command.ProcessState).Signal; got != "killed" {
		t.Errorf("the child ended with %q", got)
	}
}
