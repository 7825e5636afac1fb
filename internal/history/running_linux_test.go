package history_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestOnlyTheProcessThatHasTheTraceIsRunning(t *testing.T) {
	stranger := exec.CommandContext(t.Context(), "sleep", "1000")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stranger.Wait() }) // the context has killed it
	for pid, want := range map[int]bool{os.Getpid(): true, stranger.Process.Pid: false} {
		dir := t.TempDir()
		historytest.Start(t, dir, "app", "pid="+strconv.Itoa(pid))
		if got := historytest.Open(t, dir).Processes[0].Running(); got != want {
			t.Errorf("Running is %t for the process that has the trace: %t", got, want)
		}
	}
}
