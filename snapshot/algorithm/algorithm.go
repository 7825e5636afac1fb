// Package algorithm has the protocols that take a global snapshot, as surveyed in
// Z. Yang and T. A. Marsland, "Global Snapshots for Distributed Debugging: An
// Overview", University of Alberta TR-92-03. They know nothing of the runtime.
//
// A Go channel has many senders and receivers, and no marker can travel in it.
// So a channel is a process here, whose state is its buffer and whose neighbours
// are the goroutines that have used it. The [System] carries color along with the
// program's own operations: a white process that meets a red one records its state first.
package algorithm

import (
	"fmt"
	"slices"
	"strings"
)

// A Process is a goroutine or a channel.
type Process struct {
	Number  uint64
	Channel bool
}

// A Span is a channel's state: Count messages in transit, after the First that have been received.
type Span struct{ First, Count uint64 }

// A Link is what a goroutine did on a channel between its previous cut and this one.
// A goroutine that ends leaves its links to its parent.
type Link struct {
	Channel        Process
	Sent, Received uint64
	// SentLog and ReceivedLog give those messages' places among the channel's, from 0, if [NeedsLogs].
	SentLog, ReceivedLog []uint64
}

// A System is a running program as a protocol sees it. It goes on between any two calls.
// It shows only goroutines that a white event started.
type System interface {
	// Root and Children give the spawn tree, in which a goroutine that ends leaves its children to its parent.
	Root() Process
	Parent(goroutine Process) Process
	// Children and Links are final once the goroutine is red.
	Children(goroutine Process) []Process
	Links(goroutine Process) []Link
	Users(channel Process) []Process

	// Record turns a goroutine red and records its state, unless it is Red already.
	Record(goroutine Process)
	Red(goroutine Process) bool
	// Mark turns a channel red, unless it is already, and returns its state as it turned.
	Mark(channel Process) Span
	// Agree announces a time at which every process turns red by itself, and returns once that has passed.
	Agree()

	// Previous returns a channel's state in the previous snapshot, and Occupied lists those that were not empty.
	Previous(channel Process) Span
	Occupied() []Process

	// Freeze keeps a goroutine from its next operation until Restart.
	Freeze(goroutine Process)
	Restart(goroutine Process)
	// Breakpoint is the predicate. If it holds, Halted is called before any goroutine restarts.
	Breakpoint(Result) bool
	Halted()

	// Deliver returns which of so many pending control messages arrives next. The oldest is 0.
	Deliver(pending int) int
}

// A Result is a global state, less what each goroutine recorded for itself.
type Result struct {
	Goroutines []Process
	Channels   map[Process]Span // at least those that are not empty
	Control    map[Kind]int     // how many messages of each kind were sent
	Regions    int              // how many initiators' parts were merged
}

// A Kind says what a control message is for.
type Kind string

// The kinds.
const (
	Marker   Kind = "marker"
	Initiate Kind = "initiate"
	Ack      Kind = "ack"
	Report   Kind = "report" // carries recorded states towards an initiator
	Exchange Kind = "exchange"
	Sweep    Kind = "sweep"
	Halt     Kind = "halt"
	Restart  Kind = "restart"
)

// A message is a control message. Those of an initiation have no sender, and are not counted.
type message struct {
	kind     Kind
	from, to Process
	region   Process // the initiator in whose name it travels
	state    *part
}

// A protocol is one algorithm's handling of one snapshot.
type protocol interface {
	initiate(initiators []Process)
	receive(message)
}

var protocols = []struct {
	name string
	make func(*network) protocol
}{
	{"chandy-lamport", newChandyLamport},
	{"spezialetti-kearns", newSpezialettiKearns},
	{"venkatesan", newVenkatesan},
	{"li", newLi},
	{"lai-yang", newLaiYang},
	{"morgan", newMorgan},
	{"tree", newTree},
}

// Names lists the algorithms.
func Names() (names []string) {
	for _, p := range protocols {
		names = append(names, p.name)
	}
	return names
}

// Check returns an error if there is no algorithm of that name.
func Check(name string) error {
	if slices.Contains(Names(), name) {
		return nil
	}
	return fmt.Errorf("%q is no snapshot algorithm; there are %s", name, strings.Join(Names(), ", "))
}

// NeedsLogs reports whether the algorithm reads the logs of each [Link].
func NeedsLogs(name string) bool { return name == "lai-yang" }

// Take runs the named algorithm, which must pass [Check], until no control message is left.
// The first initiator is the goroutine that wants the snapshot; only spezialetti-kearns uses the others.
func Take(name string, system System, initiators []Process) Result {
	n := &network{System: system, collectors: map[Process]*collector{}}
	n.result = Result{Channels: map[Process]Span{}, Control: map[Kind]int{}, Regions: 1}
	for _, p := range protocols {
		if p.name == name {
			n.run(p.make(n), initiators)
		}
	}
	return n.result
}
