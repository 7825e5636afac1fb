package historytest

import (
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

// Sample writes into dir a small trace of program with something of most sorts.
// Main hands three workers a job each, and ends up blocked with a lock that they all want.
func Sample(t testing.TB, dir, program string) *Process {
	t.Helper()
	p := Start(t, dir, program)
	main := p.Main
	jobs := main.At(p.Site(10, "s.jobs", "s.jobs = make(chan job, 2)")).Make(2)
	done := main.At(p.Site(11, "done", "done := make(chan bool)")).Make(0)
	spawn, send := p.Site(13, "worker", "go worker(s)"), p.Site(14, "s.jobs", "s.jobs <- next()")
	receive, reply := p.Site(30, "s.jobs", "j := <-s.jobs"), p.Site(31, "reply", "reply := make(chan int)")
	lock := p.Site(32, "s.mu", "s.mu.Lock()\t// \x1b[31mred")

	mu := main.At(p.Site(12, "s.mu", "s.mu.Lock()")).Touch(trace.ClassMutex)
	main.Do(trace.Lock, mu)
	for range 3 {
		worker := main.At(spawn).Go()
		worker.At(receive).Do(trace.Recv, jobs, main.At(send).Do(trace.Send, jobs))
		worker.At(reply).Make(0)
		worker.At(lock).Block(Want(trace.Lock, mu))
	}
	watcher := main.At(p.Site(15, "watch", "go watch(s)")).Go()
	watcher.At(receive).Block(Want(trace.Recv, jobs))
	main.At(p.Site(16, "s.jobs", "close(s.jobs)")).Do(trace.Close, jobs)

	handler := p.NewGoroutine().At(p.Site(40, "signals", "for range signals {"))
	handler.Log(trace.Record{Kind: trace.Start, Flags: trace.Foreign, Payload: []byte("net/http.(*Server).Serve")}, nil)
	signals := handler.Declare(trace.ClassChannel, 1, trace.Foreign)
	handler.Log(trace.Record{Kind: trace.Recv, Flags: trace.Foreign, Time: 1500}, signals)
	handler.Log(trace.Record{Kind: trace.Recv, Flags: trace.Unsure}, signals, main.At(p.Site(17, "signals", "signals <- hup")).Do(trace.Send, signals))
	handler.Block(Want(trace.Recv, signals))

	main.At(p.Site(18, "", "select {")).Block(Want(trace.Recv, done), Want(trace.Send, nil))
	return p
}
