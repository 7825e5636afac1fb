package history_test

import (
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestEventsGoByTheirHandler(t *testing.T) {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	in := func(function string) uint32 {
		return p.SiteOf(site.Site{Package: "app", Function: function, File: "main.go", Line: 9, Name: "n"})
	}
	serve := p.Call(1, "main", "http.Serve")
	between := p.Background(serve, "net/http", "c.state")
	conn := p.Main.At(p.Background(serve, "net/http", "conn.serve")).Go()
	n, state := conn.At(in("put")).Touch(trace.ClassAtomic), conn.At(between).Touch(trace.ClassAtomic)
	conn.At(in("put")).Do(trace.Store, n)
	conn.At(in("helper")).Do(trace.Load, n)
	conn.At(between).Do(trace.Store, state)
	conn.At(in("del")).Do(trace.Store, n)
	conn.At(between).Do(trace.Store, state)
	conn.At(in("watch")).Block(historytest.Want(trace.Recv, nil))

	g := historytest.Open(t, dir).Processes[0].GoroutineNumbered(conn.Number)
	var got []string
	for seq := range g.Events + 1 {
		got = append(got, g.FunctionAt(seq))
	}
	const library = "http.conn.serve"
	if want := []string{library, "put", "put", library, "del", library, "watch"}; !slices.Equal(got, want) {
		t.Errorf("the events and the last wait go by %q, want %q", got, want)
	}
	if g.Function() != library || g.IsLibrary() {
		t.Errorf("the goroutine goes by %s, and IsLibrary is %v", g.Function(), g.IsLibrary())
	}
	want := []history.Handler{
		{Function: "put", Package: "app", First: 1, HasOwnEvents: true},
		{Function: "del", Package: "app", First: 4, HasOwnEvents: true},
		{Function: "watch", Package: "app", First: 6, HasOwnEvents: true},
	}
	if !slices.Equal(g.Handlers(), want) {
		t.Errorf("the handlers are %v, want %v", g.Handlers(), want)
	}
}

func TestAnOrphanGoesByTheSiteOfItsEnd(t *testing.T) {
	run := play(t, func(p *process) {
		g := p.NewGoroutine()
		g.At(p.Site(3, "mu", "mu.Lock()")).Do(trace.Lock, g.Touch(trace.ClassMutex))
		g.At(p.Site(9, "taker", "go taker()")).Do(trace.End, nil)
	})
	if got := run.Goroutines[len(run.Goroutines)-1].Function(); got != "taker" {
		t.Errorf("it goes by %q", got)
	}
}
