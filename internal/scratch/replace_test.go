package scratch_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ddgen/ddgen/internal/scratch"
)

func TestReplaceIsAllOrNothing(t *testing.T) {
	t.Cleanup(scratch.Finish)
	dir := t.TempDir()
	path, failure := filepath.Join(dir, "file"), errors.New("the disk is full")
	for _, step := range []struct {
		text, want string
		err        error
	}{{"first", "first", nil}, {"torn", "first", failure}, {"second", "second", nil}} {
		err := scratch.Replace(path, func(draft *os.File) error {
			_, err := draft.WriteString(step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); !errors.Is(err, step.err) || string(got) != step.want || len(entries) != 1 {
			t.Errorf("writing %s: error %v, contents %q, folder %v", step.text, err, got, entries)
		}
	}
}
