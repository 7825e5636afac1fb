package golden

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/rewrite"
)

var update = flag.Bool("update", false, "refresh the golden files")

func TestRewrittenForm(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: rewrite.LoadMode}, ".")
	if err != nil {
		t.Fatal(err)
	}
	result, err := rewrite.Package(loaded[0], rewrite.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, skipped := range result.Skipped {
		t.Errorf("%s: %s", skipped.Position, skipped.Reason)
	}
	var names []string
	for _, file := range result.Files {
		name := filepath.Join("testdata", filepath.Base(file.Name)+".golden")
		names = append(names, name)
		if *update {
			if err := os.WriteFile(name, file.Source, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(name); !bytes.Equal(file.Source, want) {
			t.Errorf("%s is out of date; run 'go test -update' and review the difference", name)
		}
	}
	if kept, _ := filepath.Glob(filepath.Join("testdata", "*.golden")); !slices.Equal(kept, names) {
		t.Errorf("the golden files are %v, want %v", kept, names)
	}
}

func TestMerge(t *testing.T) {
	holding := func(value int) <-chan int {
		c := make(chan int, 1)
		c <- value
		close(c)
		return c
	}
	sum := 0
	for value := range Merge(holding(1), holding(2)) {
		sum += value
	}
	if sum != 3 {
		t.Errorf("the sum is %d, want 3", sum)
	}
}
