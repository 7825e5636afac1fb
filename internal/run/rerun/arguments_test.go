package rerun

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestAProgramCanStartItselfInAReplay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir, err := scratch.NewIn(t.TempDir(), "test")
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Remove()
	starter, _ := os.Executable() // it links os/exec
	loner, gone := filepath.Join(dir.Path, "loner"), filepath.Join(dir.Path, "gone", "server")
	if err := os.WriteFile(loner, []byte("starts nothing"), 0o700); err != nil {
		t.Fatal(err)
	}
	arguments := func(binary, first string) []string {
		a := &Attempt{scratch: dir, header: trace.Header{Args: []string{first, "-v"}, Dir: dir.Path}}
		a.Task.Path = binary
		return a.programArguments()
	}
	if got := arguments(starter, gone); filepath.Base(got[0]) != "server" || !isExecutable(got[0]) || got[1] != "-v" {
		t.Errorf("a program that is gone has the arguments %q", got)
	}
	for first, binary := range map[string]string{gone: loner, "./loner": starter, "any name": starter} {
		if got := arguments(binary, first); !slices.Equal(got, []string{first, "-v"}) {
			t.Errorf("%s became %q", first, got)
		}
	}
}
