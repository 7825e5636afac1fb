package historytest

import (
	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/logging/trace"
)

// Dial logs the two events of a dial, and returns its connection.
func (g *Goroutine) Dial(end endpoint.Endpoint) *Object {
	conn := g.Declare(trace.ClassConnection, 0, 0)
	g.Log(trace.Record{Kind: trace.NetDial, Payload: []byte(end.Network + " " + end.Remote)}, conn)
	g.Log(trace.Record{Kind: trace.NetConnect, Payload: end.Encode()}, conn)
	return conn
}

// Accept logs an accept, and returns its connection.
func (g *Goroutine) Accept(end endpoint.Endpoint) *Object {
	conn := g.Declare(trace.ClassConnection, 0, 0)
	g.Log(trace.Record{Kind: trace.NetAccept, Payload: end.Encode()}, conn)
	return conn
}

// Transmit logs a write to a connection.
func (g *Goroutine) Transmit(conn *Object, bytes string) {
	g.Log(trace.Record{Kind: trace.NetWrite, Value: int64(len(bytes)), Payload: []byte(bytes[:min(len(bytes), trace.WrittenKept)])}, conn)
}

// Take logs a read from a connection, or with no bytes its end of file.
func (g *Goroutine) Take(conn *Object, bytes string) {
	read := trace.Record{Kind: trace.NetRead, Value: int64(len(bytes)), Payload: []byte(bytes)}
	if bytes == "" {
		read.Flags = trace.Closed
	}
	g.Log(read, conn)
}

// Link connects a goroutine to one of another process, on a port that no other link of the run may have.
func (g *Goroutine) Link(peer *Goroutine, port string) (dialed, accepted *Object) {
	local, remote := "10.0.0.1:"+port, "10.0.0.2:80"
	return g.Dial(endpoint.Endpoint{Network: "tcp", Local: local, Remote: remote}),
		peer.Accept(endpoint.Endpoint{Network: "tcp", Local: remote, Remote: local})
}
