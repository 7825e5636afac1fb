package viewer

import (
	"slices"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/browsertest"
	"github.com/ddgen/ddgen/internal/history/historytest"
)

// crowd returns the path of a run in which main hands jobs to workers in turn, and takes each result. A job is four events.
func crowd(t testing.TB, workers, jobs int) string {
	p := historytest.Start(t, t.TempDir(), "app")
	in, out := p.Main.At(p.Site(1, "jobs", "")).Make(0), p.Main.At(p.Site(2, "results", "")).Make(0)
	p.Main.At(p.Site(3, "worker", "go worker()"))
	all := make([]*historytest.Goroutine, workers)
	for i := range all {
		all[i] = p.Main.Go()
	}
	for job := range jobs {
		p.Main.Hand(in, all[job%workers])
		all[job%workers].Hand(out, p.Main)
	}
	return p.Path
}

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

// BenchmarkFirstPicture takes the time from opening a run until a browser that is already running has painted its events.
func BenchmarkFirstPicture(b *testing.B) {
	browser := browsertest.Start(b)
	for _, size := range []struct {
		name          string
		workers, jobs int
	}{{"million-events", 8, 250_000}, {"10000-goroutines", 10_000, 10_000}, {"both", 10_000, 250_000}} {
		b.Run(size.name, func(b *testing.B) {
			p, path := page{browser.With(b), b}, crowd(b, size.workers, size.jobs)
			var reading, painting time.Duration
			for b.Loop() {
				began := time.Now()
				address := serve(b, historytest.Open(b, path), Options{})
				reading += time.Since(began)
				p.open(address)
				painting += time.Duration(1e6 * p.number(`performance.getEntriesByName("first picture")[0].startTime`))
			}
			frames := browsertest.Eval[[]float64](p.Browser, pan)
			slices.Sort(frames)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(reading.Milliseconds())/float64(b.N), "ms-reading")
			b.ReportMetric(float64((reading+painting).Milliseconds())/float64(b.N), "ms-to-picture")
			b.ReportMetric(frames[len(frames)/2], "ms/frame")
		})
	}
}
