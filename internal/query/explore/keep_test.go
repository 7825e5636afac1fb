package explore

import (
	"path/filepath"
	"testing"
)

func TestRunsInNeverReusesAFolder(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new")
	for _, want := range []string{"leak", "leak-2", "leak-3"} {
		newRun, err := RunsIn(out)
		if err != nil {
			t.Fatal(err)
		}
		if dir, err := newRun("leak"); err != nil || dir != filepath.Join(out, want) {
			t.Errorf("got %s, %v; want %s", dir, err, want)
		}
	}
}
