package replay_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

func TestNobodyEndsAProcessThatOutlivedItsRecording(t *testing.T) {
	p := historytest.Start(t, t.TempDir(), "app")
	p.Main.Do(trace.Now, nil)
	file := historytest.Open(t, p.Path).Processes[0].Trace
	file.Exit = &trace.Exit{Status: 1}
	for stopped, want := range map[bool]replay.Ending{false: replay.EndedItself, true: replay.Unknown} {
		file.Stopped = stopped
		s, err := replay.NewScript(file)
		if err != nil {
			t.Fatal(err)
		}
		if _, exits := s.Exit(1); s.Ending != want || exits == stopped {
			t.Errorf("with Stopped %t, the ending is %d and main exits %t", stopped, s.Ending, exits)
		}
	}
}
