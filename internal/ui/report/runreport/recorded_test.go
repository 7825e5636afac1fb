package runreport

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestFinish(t *testing.T) {
	t.Setenv("DDGEN_STORE", t.TempDir())
	for _, c := range []struct{ recorded, passed, failOnLeak, wantLeak bool }{
		{recorded: false, passed: true, failOnLeak: true},
		{recorded: true, passed: true},
		{recorded: true, passed: false, failOnLeak: true},
		{recorded: true, passed: true, failOnLeak: true, wantLeak: true},
	} {
		dir := filepath.Join(t.TempDir(), "my run")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if c.recorded {
			p := historytest.Start(t, dir, "app")
			never := p.Main.At(p.Site(1, "never", "never := make(chan int)")).Make(0)
			p.Main.At(p.Site(2, "worker", "go worker()")).Go().At(p.Site(3, "never", "<-never")).Block(historytest.Want(trace.Recv, never))
			p.Main.Do(trace.Quit, nil)
		}
		var out strings.Builder
		leaked, err := Recording{Destination: launch.Destination{Out: dir}, Dir: dir, Passed: c.passed, FailOnLeak: c.failOnLeak}.Finish(&out)
		told := strings.Contains(out.String(), "leak: ") && strings.HasSuffix(out.String(), "ddgen show '"+dir+"'\n")
		if err != nil || leaked != c.wantLeak || told != c.recorded {
			t.Errorf("%+v: got %v, %v, and\n%s", c, leaked, err, &out)
		}
	}
}

func TestSmallestTracesComeFirst(t *testing.T) {
	var paths []string
	for _, size := range []int{5, 1, 9, 3} {
		paths = append(paths, filepath.Join(t.TempDir(), "trace"))
		if err := os.WriteFile(paths[len(paths)-1], make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := smallest(paths, 9), []string{paths[1], paths[3], paths[0]}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
