package seek

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/ddgen/ddgen/replay/checkpoint"
)

func TestProgress(t *testing.T) {
	index := filepath.Join(t.TempDir(), "index")
	if events, risked := readProgress(index); events != 0 || risked != "" {
		t.Errorf("before the replay has begun: %d, %q", events, risked)
	}
	// A shorter line has been written over a longer one.
	noted := append(binary.LittleEndian.AppendUint64(nil, 2048), "loop 2 1\n0 1\n"...)
	if err := os.WriteFile(index+checkpoint.ProgressSuffix, noted, 0o600); err != nil {
		t.Fatal(err)
	}
	events, risked := readProgress(index)
	if got, want := bar(events, 4096), "ddgen: [###############               ]  50% of 4,096 events"; got != want || risked != "loop 2 1" {
		t.Errorf("the bar is %q, want %q, and the risk %q", got, want, risked)
	}
}
