package gate

import (
	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A Network is a search's part in the program's connections. It comes with a [Clock] and with Serial.
// A method that takes a goroutine is called on that one, in the middle of its operation.
type Network interface {
	// Listening reports whether a new listener is to be in memory. port is the one that the program asks for, or 0.
	Listening(port int) (inMemory bool)
	// NeedsSystem says that the program may now reach its listeners and connections behind the back of package net, as a child can.
	// If any is or will be in memory, the process ends then, and the schedule is run again with real sockets.
	NeedsSystem()
	// Reached says that a dial has made a real connection.
	Reached(address string)

	// InMemory says that g's operation waits for nothing of the system's.
	InMemory(g *goroutine.G)
	// Resume returns once g has the turn, which it has lost if it has waited.
	Resume(g *goroutine.G)
	// Disturb returns the fault that strikes g's event seq, which is of a possible kind, or 0.
	Disturb(g *goroutine.G, seq uint64, possible netfault.Set) netfault.Fault

	// Party returns the number that g shares with the goroutines which seem to work for the same node of a service.
	// Each goroutine that main or a test starts founds a party, which its descendants are in.
	Party(g *goroutine.G) uint64
	// Join puts g into a listener's party, and with it the goroutines that it starts from now on.
	Join(g *goroutine.G, party uint64)
}

// RootParty is that of main and the tests.
const RootParty = 0
