package seek

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func TestPartsThatCannotBeReplayed(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "east")
	historytest.Sample(t, dir, "west")
	run := historytest.Open(t, dir)
	east := run.Processes[0].ID
	for want, part := range map[string]Part{
		"name one with --process":             {},
		`the run has no process "north"`:      {Process: "north", Only: new("watch")},
		`"worker" names 6 goroutines`:         {Only: new("worker")},
		`"worker" names 3 goroutines`:         {Process: east, Only: new("worker")},
		"--from: the run has only epoch 0":    {Process: east, From: new(uint64(1))},
		"--from: the run has only epoch 0; r": {Process: east, Only: new("watch"), From: new(uint64(1))},
	} {
		if _, err := part.Replay(run, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
