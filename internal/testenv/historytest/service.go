package historytest

import (
	"strconv"
	"testing"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

// Service writes into dir the trace of a program that sends itself HTTP requests, with the goroutines that net/http has for that.
// Its handler takes two locks that are both called s.mu, as one of the library's is, and logs. Main ends up waiting in a query.
func Service(t testing.TB, dir string, requests int) *Process {
	t.Helper()
	p := Start(t, dir, "service", "narrowed=+")
	main := p.Main
	logLock := main.At(p.Library(0, "log", "l.outMu")).Touch(trace.ClassMutex)
	main.Lock(logLock)

	serve, get := p.Call(10, "main", "http.Serve"), p.Call(20, "fetch", "http.Get")
	serving := func(name string) uint32 { return p.Background(serve, "net/http", name) }
	getting := func(name string) uint32 { return p.Background(get, "net/http", name) }
	server := main.At(p.Library(serve, "net/http", "conn.serve")).Go()
	serverLock := server.At(serving("s.mu")).Touch(trace.ClassMutex)
	writes, asks, answers := p.Library(get, "net/http", "writech"), p.Library(get, "net/http", "reqch"), p.Library(get, "net/http", "resc")
	toWriter, toReader, toCaller := main.At(writes).Make(1), main.At(asks).Make(1), main.At(answers).Make(1)
	writer := main.At(p.Library(get, "net/http", "writeLoop")).Go()
	reader := main.At(p.Library(get, "net/http", "readLoop")).Go()
	client := writer.At(getting("")).Dial(endpoint.Endpoint{Network: "tcp", Local: "127.0.0.1:5000", Remote: "127.0.0.1:80"})
	server.clock = max(server.clock, writer.clock)
	served := server.At(serving("")).Accept(endpoint.Endpoint{Network: "tcp", Local: "127.0.0.1:80", Remote: "127.0.0.1:5000"})

	var locks []*Object
	lockSites := []uint32{
		p.SiteOf(site.Site{Package: "app", Function: "handle", File: "main.go", Line: 30, Name: "s.mu", Source: "s.mu.Lock()"}),
		p.SiteOf(site.Site{Package: "app/store", Function: "Get", File: "store.go", Line: 5, Name: "s.mu", Source: "s.mu.Lock()"}),
	}
	for _, at := range lockSites {
		locks = append(locks, server.At(at).Touch(trace.ClassMutex))
	}
	logs := p.Library(p.Call(31, "handle", "log.Print"), "log", "l.outMu")
	marks, wire, locking := p.Site(19, "sent", "sent.Add(1)"), [2]uint32{getting(""), serving("")}, serving("s.mu")
	sent := main.At(marks).Touch(trace.ClassAtomic)
	for i := range requests {
		main.At(marks).Do(trace.Store, sent)
		write, ask := main.At(writes).Do(trace.Send, toWriter), main.At(asks).Do(trace.Send, toReader)
		writer.At(wire[0]).Do(trace.Recv, toWriter, write)
		writer.pass(client, server.At(wire[1]), served, "GET /"+strconv.Itoa(i))
		server.At(locking).Lock(serverLock)
		for k, lock := range locks {
			server.At(lockSites[k]).Lock(lock)
		}
		server.At(logs).Lock(logLock)
		server.At(wire[1]).pass(served, reader.At(wire[0]), client, "200 OK")
		reader.Do(trace.Recv, toReader, ask)
		main.At(answers).Do(trace.Recv, toCaller, reader.Do(trace.Send, toCaller))
	}
	server.Block(Want(trace.NetRead, served))
	reader.Block(Want(trace.NetRead, client))
	writer.Block(Want(trace.Recv, toWriter))
	free := main.At(p.Library(p.Call(22, "main", "sql.DB.Query"), "database/sql", "req")).Make(1)
	main.Block(Want(trace.Recv, nil), Want(trace.Recv, free))
	return p
}

// Lock logs a Lock and its Unlock.
func (g *Goroutine) Lock(mutex *Object) {
	g.Do(trace.Lock, mutex)
	g.Do(trace.Unlock, mutex)
}

// pass logs a write, and its read by a goroutine of the same process.
func (g *Goroutine) pass(conn *Object, reader *Goroutine, peer *Object, bytes string) {
	g.Transmit(conn, bytes)
	reader.clock = max(reader.clock, g.clock)
	reader.Take(peer, bytes)
}
