package launch

import (
	"bufio"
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

func TestEndTreeEndsDescendants(t *testing.T) {
	command := exec.Command("sh", "-c", `sh -c 'echo started; sleep 6000; true' & wait`)
	output, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = command.Wait() }() // it is killed
	lines := bufio.NewScanner(output)
	lines.Scan()
	if err := EndTree(command.Process); err != nil {
		t.Fatal(err)
	}
	if lines.Scan() { // the output ends once the last process that holds it has
		t.Errorf("a process went on to print %q", lines.Text())
	}
}
