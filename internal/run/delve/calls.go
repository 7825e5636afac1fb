package delve

import "fmt"

// This file has the few calls of Delve's API that ddgen makes.

// Running reports whether a client is letting the process run.
func (s *Server) Running() (bool, error) {
	var reply struct{ State struct{ Running bool } }
	err := s.client.Call("RPCServer.State", struct{ NonBlocking bool }{true}, &reply)
	return reply.State.Running, err
}

type movement struct {
	Name      string `json:"name"`
	Goroutine uint64 `json:"goroutineID"`
}

func (s *Server) command(m movement) error {
	return s.client.Call("RPCServer.Command", m, new(struct{}))
}

// Select makes a goroutine, by Go's id, the one that clients see first.
func (s *Server) Select(goroutine uint64) error {
	return s.command(movement{"switchGoroutine", goroutine})
}

// A Frame is a call under way.
type Frame struct {
	PC       uint64 // where it goes on
	File     string
	Line     int
	Function struct {
		Name      string
		Optimized bool
	}
}

// Stack returns a goroutine's innermost calls.
func (s *Server) Stack(goroutine uint64) ([]Frame, error) {
	var reply struct{ Locations []Frame }
	err := s.client.Call("RPCServer.Stacktrace", struct{ ID, Depth uint64 }{goroutine, 100}, &reply)
	return reply.Locations, err
}

// BreakOnce sets a named breakpoint that stops one goroutine the first time that it comes to an address.
func (s *Server) BreakOnce(name string, goroutine, pc uint64) error {
	type breakpoint struct {
		Name, Cond, HitCond string
		Addr                uint64
	}
	condition := fmt.Sprintf("runtime.curg.goid == %d", goroutine)
	return s.client.Call("RPCServer.CreateBreakpoint", struct{ Breakpoint breakpoint }{breakpoint{name, condition, "== 1", pc}}, new(struct{}))
}
