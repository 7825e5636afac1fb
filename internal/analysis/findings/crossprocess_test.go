package findings_test

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A talk is two processes, a having dialed b.
type talk struct {
	a, b           *historytest.Goroutine
	out, in        *historytest.Object
	client, server *process
}

func (c talk) bothRead() {
	c.a.Block(historytest.Want(trace.NetRead, c.out))
	c.b.Block(historytest.Want(trace.NetRead, c.in))
}

// callBack has a call b with a lock held, and b call a goroutine of a that wants the lock.
func (c talk) callBack() {
	handler, lock := c.a.Go(), c.a.Touch(trace.ClassMutex)
	c.a.Do(trace.Lock, lock)
	c.a.Transmit(c.out, "work")
	c.b.Take(c.in, "work")
	out, in := c.b.Link(handler, "2")
	c.b.Transmit(out, "status")
	c.b.Block(historytest.Want(trace.NetRead, out))
	handler.Take(in, "status")
	handler.Block(historytest.Want(trace.Lock, lock))
}

// session has a wait for a goroutine that reads, as b does.
func (c talk) session() {
	c.a.Transmit(c.out, "hello")
	c.b.Take(c.in, "hello")
	group := c.a.Touch(trace.ClassWaitGroup)
	c.a.Log(trace.Record{Kind: trace.Add, Value: 1}, group)
	wait(c.a.Go(), trace.NetRead, c.out)
	wait(c.a, trace.Wait, group)
	wait(c.b, trace.NetRead, c.in)
}

// afterFunc has g leave a timer pending.
func afterFunc(p *process, g *goroutine) {
	timer := g.At(p.Site(7, "", "time.AfterFunc(limit, hangUp)")).Declare(trace.ClassTimer, 0, 0)
	g.Log(trace.Record{Kind: trace.Arm, Value: 1e9}, timer)
	g.At(p.Site(8, "", ""))
}

func TestDeadlocksBetweenProcesses(t *testing.T) {
	for name, test := range map[string]struct {
		play               func(talk)
		title, note, doubt string
	}{
		"both read": {play: talk.bothRead, title: "2 goroutines in 2 processes wait for each other"},
		"both read, with bytes on their way": {play: func(c talk) {
			c.a.Transmit(c.out, "x")
			c.bothRead()
		}},
		"both read, and another goroutine runs": {play: func(c talk) {
			c.b.Go()
			c.bothRead()
		}},
		"both read, and the server accepts": {note: "a deadlock unless a new connection ends it", play: func(c talk) {
			acceptor := c.b.Go()
			listener := acceptor.Declare(trace.ClassListener, 0, 0)
			acceptor.Do(trace.NetListen, listener)
			acceptor.Block(historytest.Want(trace.NetAccept, listener))
			c.bothRead()
		}},
		"both read, one with a deadline": {play: func(c talk) {
			c.a.Note(trace.Record{Kind: trace.Block, Value: 1e9, Payload: []byte{byte(trace.NetRead), 0, byte(c.out.Number)}})
			c.b.Block(historytest.Want(trace.NetRead, c.in))
		}},
		"a call back under a lock": {title: "3 goroutines in 2 processes wait for each other", play: func(c talk) {
			c.b.Go() // which runs on, and cannot help
			c.callBack()
			c.a.Block(historytest.Want(trace.NetRead, c.out))
		}},
		"a call back under a lock whose holder runs": {play: talk.callBack},
		"a call back under a lock, and a goroutine runs that has the connection": {
			title: "3 goroutines in 2 processes wait for each other", doubt: "closing the connection", play: func(c talk) {
				c.a.Go()
				c.callBack()
				wait(c.a, trace.NetRead, c.out)
			}},
		"a call back under a lock, and the caller has set a timer": {play: func(c talk) {
			afterFunc(c.client, c.a)
			c.callBack()
			wait(c.a, trace.NetRead, c.out)
		}},
		"a call back under a lock, and the other end has set a timer": {play: func(c talk) {
			afterFunc(c.server, c.b)
			c.callBack()
			wait(c.a, trace.NetRead, c.out)
		}},
		"a wait for a reader": {play: talk.session, title: "3 goroutines in 2 processes wait for each other"},
		"a wait for a reader, with a timer set": {play: func(c talk) {
			afterFunc(c.client, c.a)
			c.session()
		}},
		"a wait for a reader, and another goroutine runs": {play: func(c talk) {
			c.a.Go()
			c.session()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c := talk{client: historytest.Start(t, dir, "a"), server: historytest.Start(t, dir, "b")}
			c.a, c.b = c.client.Main, c.server.Main
			c.out, c.in = c.a.Link(c.b, "1")
			test.play(c)
			crossings := 0
			report, err := findings.Of(historytest.Open(t, dir), findings.Options{Waits: func(wait findings.Wait) {
				if len(wait.Enablers) > 0 && wait.Enablers[0].InCycle && wait.Enablers[0].Process != wait.Waiters[0].Process {
					crossings++
				}
			}})
			if err != nil {
				t.Fatal(err)
			}
			var titles string
			for _, finding := range report.Findings {
				titles += finding.Title
				if doubts := strings.Join(finding.Doubts, "\n"); !strings.Contains(doubts, test.doubt) {
					t.Errorf("doubted %q, want %q", doubts, test.doubt)
				}
			}
			if crossings != 2*len(report.Findings) {
				t.Errorf("%d edges of the wait-for graph lead to another process", crossings)
			}
			if notes := strings.Join(report.Notes, "\n"); titles != test.title || !strings.Contains(notes, test.note) {
				t.Errorf("found %q and noted %q, want %q and %q", titles, notes, test.title, test.note)
			}
		})
	}
}
