package patch

import (
	"bytes"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readRuntime(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(build.Default.GOROOT, "src", "runtime", name))
}

// The script stacks.txtar compiles the patch, links it and runs it.
func TestRuntimeKeepsLines(t *testing.T) {
	files, err := Runtime(readRuntime)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range changes {
		original, _ := readRuntime(c.file)
		if bytes.Equal(files[c.file], original) || bytes.Count(files[c.file], []byte("\n")) != bytes.Count(original, []byte("\n")) {
			t.Errorf("%s is unchanged, or its lines have moved", c.file)
		}
	}
}

func TestRuntimeNamesWhatDoesNotFit(t *testing.T) {
	_, err := Runtime(func(name string) ([]byte, error) {
		source, err := readRuntime(name)
		return bytes.Replace(source, []byte("func Stack(buf "), []byte("func Stack(out "), 1), err
	})
	if err == nil || !strings.Contains(err.Error(), "runtime/mprof.go has no function Stack(buf, all)") {
		t.Errorf("got %v", err)
	}
}

func TestSameExports(t *testing.T) {
	archive := func(exports, code string) []byte { return []byte("!<arch>\n$$B\n" + exports + "\n$$\n" + code) }
	if !SameExports(archive("a", "x"), archive("a", "y")) || SameExports(archive("a", "x"), archive("b", "x")) || SameExports(nil, nil) {
		t.Error("only export data that is there and equal is the same")
	}
}
