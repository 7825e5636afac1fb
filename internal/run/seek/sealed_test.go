package seek

import (
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func seekerOf(t *testing.T, header ...string) *Seeker {
	return &Seeker{process: historytest.Open(t, historytest.Start(t, t.TempDir(), "app", header...).Path).Processes[0]}
}

func TestARunWithoutValuesKeepsNoIndex(t *testing.T) {
	hashed := func(value string) string { return "env=" + wire.HashSetting(value) + " " + job.ValuesVariable }
	for field, want := range map[string]bool{"": true, "values=none": false, hashed("none"): false, hashed("flat"): true} {
		if got := seekerOf(t, field).keeps(); got != want {
			t.Errorf("with %q in its header, got %t", field, got)
		}
	}
}

func TestTheIndexOfALiveReplayNeedsLive(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	s := seekerOf(t)
	s.options.Live = true
	if err := s.indexFile().write([]byte("index")); err != nil || s.indexFile().read() == nil {
		t.Fatalf("it is not kept: %v", err)
	}
	s.options.Live = false
	if s.indexFile().read() != nil {
		t.Error("a hermetic replay uses it")
	}
}
