package main

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/build/cache"
)

// BenchmarkUnchangedBuild compares ddgen build with go build when nothing has changed,
// on a module of 50,000 lines in 50 packages, with a channel or goroutine operation on half of its lines.
func BenchmarkUnchangedBuild(b *testing.B) {
	const function = `
func Sum%d_%d(n int) int {
	c := make(chan int, 1)
	go func() {
		c <- n
		close(c)
	}()
	return <-c
}

`
	tree := cache.Files{"go.mod": []byte("module example.com/large\n\ngo 1.24\n"), "main.go": []byte("package main\n")}
	for pkg := range 50 {
		for file := range 5 {
			source := fmt.Appendf(nil, "package p%d\n", pkg)
			for number := range 20 {
				source = fmt.Appendf(source, function, file, number)
			}
			tree[fmt.Sprintf("p%d/f%d.go", pkg, file)] = source
		}
		tree["main.go"] = fmt.Appendf(tree["main.go"], "import _ \"example.com/large/p%d\"\n", pkg)
	}
	tree["main.go"] = append(tree["main.go"], "func main() {}\n"...)
	dir := b.TempDir()
	if err := tree.Write(dir); err != nil {
		b.Fatal(err)
	}
	b.Setenv("DDGEN_CACHE", b.TempDir())
	seconds := func(tool string) float64 {
		began := time.Now()
		if output, err := exec.Command(tool, "build", "-C", dir, "-o", tool+".out").CombinedOutput(); err != nil {
			b.Fatalf("%s build: %v\n%s", tool, err, output)
		}
		return time.Since(began).Seconds()
	}

	firstPlain, firstRecorded := seconds("go"), seconds("ddgen")
	time.Sleep(2 * time.Second) // go indexes no file that is younger
	var plain, recorded []float64
	for b.Loop() {
		plain, recorded = append(plain, seconds("go")), append(recorded, seconds("ddgen"))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(plain), "go-s")
	b.ReportMetric(median(recorded), "ddgen-s")
	b.ReportMetric(firstPlain, "first-go-s")
	b.ReportMetric(firstRecorded, "first-ddgen-s")
}
