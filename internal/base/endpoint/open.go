package endpoint

import "github.com/ddgen/ddgen/internal/base/race"

// A State is what a console is told of a socket that is open.
type State struct {
	Endpoint
	Object          uint64 // its number in the trace
	Listens, Dialed bool
	Written, Read   uint64 // bytes; a write that is under way counts in full
	Arrived         uint64 // bytes that wait in the system to be read
	Next            string // the first of those
	Reading         bool   // a read is under way
	Bypassed        bool   // bytes may have passed uncounted
}

// maxNext is how much of what has arrived a [State] holds.
const maxNext = 256

// An Open is a socket's place in the list of those that are open. The zero Open is in no list.
type Open struct {
	Written, Read     race.Uint64
	Reading, Bypassed race.Uint64 // 0 or 1

	state          State
	descriptor     int
	previous, next *Open
}

var (
	// listMutex also keeps a descriptor from being closed, and so from being used again, while it is looked at.
	listMutex race.Mutex
	list      Open // before the first and after the last
)

// Add puts o at the end of the list.
//
//go:norace
func (o *Open) Add(state State) {
	listMutex.Lock()
	defer listMutex.Unlock()
	if list.next == nil {
		list.previous, list.next = &list, &list
	}
	o.state, o.descriptor, o.previous, o.next = state, -1, list.previous, &list
	o.previous.next, list.previous = o, o
}

// SetDescriptor says where to look for what has arrived.
//
//go:norace
func (o *Open) SetDescriptor(descriptor int) {
	listMutex.Lock()
	defer listMutex.Unlock()
	o.descriptor = descriptor
}

// Remove takes o out of the list, if it is in it.
//
//go:norace
func (o *Open) Remove() {
	listMutex.Lock()
	defer listMutex.Unlock()
	if o.next != nil {
		o.previous.next, o.next.previous = o.next, o.previous
		o.previous, o.next = nil, nil
	}
}

// List returns the oldest open sockets, up to a limit, and how many more there are. It takes nothing from them.
//
//go:norace
func List(limit int) (states []State, omitted int) {
	buffer := make([]byte, maxNext)
	listMutex.Lock()
	defer listMutex.Unlock()
	for o := list.next; o != nil && o != &list; o = o.next {
		if len(states) == limit {
			omitted++
			continue
		}
		state := o.state
		state.Reading, state.Bypassed = o.Reading.Load() != 0, o.Bypassed.Load() != 0 // first, since a read counts its bytes before it ends
		state.Written, state.Read = o.Written.Load(), o.Read.Load()
		if !state.Listens && o.descriptor >= 0 {
			arrived, copied := peek(o.descriptor, buffer)
			state.Arrived, state.Next = uint64(arrived), string(buffer[:copied])
		}
		states = append(states, state)
	}
	return states, omitted
}

// LeadsOutside reports whether the socket with that number in the trace is other than a listener, or a connection within this process.
//
//go:norace
func LeadsOutside(object uint64) bool {
	listMutex.Lock()
	defer listMutex.Unlock()
	own := list.next
	for own != nil && own != &list && own.state.Object != object {
		own = own.next
	}
	if own == nil || own == &list { // it is still being dialed
		return true
	}
	for o := list.next; o != &list; o = o.next {
		if own.state.Listens || o != own && o.state.Local == own.state.Remote {
			return false
		}
	}
	return true
}
