package vectors

import (
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// expectEqualVectors is stricter than [fixture.compare], which passes an event that has no live vector, or a lesser one across connections.
func (s *fixture) expectEqualVectors(t *testing.T) {
	t.Helper()
	for e, err := range historytest.Open(t, s.path).Walk(history.Options{Vectors: true, Live: true}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		if live, ok := e.LiveVector(); !ok || live.Compare(e.Vector()) != clock.Equal || e.Lost {
			t.Errorf("the %s %s has the live vector %v, %t, and the computed one %v", e.Kind, e.ID(), live, ok, e.Vector())
		}
	}
}

func TestVectorsCrossAConnectionWithinTheProcess(t *testing.T) {
	s := newFixture(t)
	client, server := s.object(trace.ClassConnection, 0), s.object(trace.ClassConnection, 0)
	end := func(local, remote string) []byte {
		return endpoint.Endpoint{Network: "tcp", Local: local, Remote: remote}.Encode()
	}
	read := func(r trace.Record) {
		s.peer.Follow(object.Stamp{Clock: s.main.Clock})
		s.peer.Log(server, &r)
	}
	s.main.Log(client, &trace.Record{Kind: trace.NetDial, Payload: []byte("tcp 127.0.0.1:80")})
	read(trace.Record{Kind: trace.NetAccept, Payload: end("127.0.0.1:80", "127.0.0.1:5000")}) // before the dialer knows its address
	s.main.Log(client, &trace.Record{Kind: trace.NetConnect, Payload: end("127.0.0.1:5000", "127.0.0.1:80")})
	for range 3 {
		s.main.Log(client, &trace.Record{Kind: trace.NetWrite, Value: 2})
	}
	s.main.Log(client, &trace.Record{Kind: trace.NetClose})
	for _, count := range []int64{1, 2, 3} {
		read(trace.Record{Kind: trace.NetRead, Value: count})
	}
	read(trace.Record{Kind: trace.NetRead, Flags: trace.Closed})
	s.expectEqualVectors(t)
}

func TestVectorsCrossAPipe(t *testing.T) {
	s := newFixture(t)
	pipe := s.object(trace.ClassPipe, 0)
	writes := []object.Stamp{{}}
	for i := range 3 {
		follow(s.main, trace.Record{Kind: trace.PipeWrite, Value: 2}, pipe, writes[i])
		writes = append(writes, pipe.Latest())
	}
	follow(s.main, trace.Record{Kind: trace.PipeClose, Value: trace.ShutWrite}, pipe, writes[3])
	closed := pipe.Latest()
	for _, write := range []int{1, 1, 3} {
		follow(s.peer, trace.Record{Kind: trace.PipeRead, Value: 1}, pipe, writes[write])
	}
	follow(s.peer, trace.Record{Kind: trace.PipeRead, Flags: trace.Closed}, pipe, closed)
	s.expectEqualVectors(t)
}
