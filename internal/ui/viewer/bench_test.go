//go:build unix

package viewer

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/testenv/browsertest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// pan moves the camera at each of 120 frames, and returns how many milliseconds each took to paint.
const pan = `(async ({diagram}) => {
	const times = []
	diagram.camera.zoom(4)
	while (times.length < 120) {
		diagram.camera.pan(8, 0)
		diagram.fetch()
		const began = performance.now()
		diagram.paint()
		diagram.canvas.getContext("2d").getImageData(0, 0, 1, 1) // which makes it draw
		times.push(performance.now() - began)
		await new Promise(requestAnimationFrame)
	}
	return times
})(main.app)`

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkFirstPicture takes the time from opening a run until a browser that is already running has painted its events.
// The CPU times, which say more on a busy machine, run on until the page has nothing left to do.
func BenchmarkFirstPicture(b *testing.B) {
	browser := browsertest.Start(b)
	for _, size := range []struct {
		name          string
		workers, jobs int
	}{{"million-events", 8, 250_000}, {"10000-goroutines", 10_000, 10_000}, {"both", 10_000, 250_000}} {
		b.Run(size.name, func(b *testing.B) {
			p, path := page{browser.With(b), b}, crowd(b, size.workers, size.jobs)
			var waited, server, client time.Duration
			for b.Loop() {
				p.Open("about:blank") // the last page's process must not take its time with it
				began, serverBefore, clientBefore := time.Now(), ownCPU(b), p.CPU()
				address := serve(b, historytest.Open(b, path), Options{})
				waited += time.Since(began)
				p.open(address)
				server, client = server+ownCPU(b)-serverBefore, client+p.CPU()-clientBefore
				waited += time.Duration(1e6 * p.number(`performance.getEntriesByName("first picture")[0].startTime`))
			}
			before := p.CPU()
			frames := browsertest.Eval[[]float64](p.Browser, pan)
			slices.Sort(frames)
			report := func(total time.Duration, count int, unit string) {
				b.ReportMetric(total.Seconds()*1000/float64(count), unit)
			}
			b.ReportMetric(0, "ns/op")
			report(waited, b.N, "ms-to-picture")
			report(server, b.N, "server-cpu-ms")
			report(client, b.N, "browser-cpu-ms")
			report(p.CPU()-before, len(frames), "browser-cpu-ms/frame")
			b.ReportMetric(frames[len(frames)/2], "ms/frame")
		})
	}
}
