package edge

import (
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A class says how a request is recorded. It must be the same for the same request in a recording and in its replay.
type class uint8

const (
	// ordinary is the program's request, which its goroutine repeats in its place.
	ordinary class = iota
	// real is ddgen's own, or harmless. It is never recorded, and always done.
	real
	// within is part of the work of an operation that is recorded as a whole. A replay does none of that.
	within
	// optional is made by code that is not recorded and follows the real clock or the collector, such as package testing.
	optional
	// shared is made under a sync.Once that is not recorded, and so by whichever goroutine comes first.
	shared
)

// An asker is what the stack says of a request.
type asker struct {
	class     class
	traits    trait        // of the frames up to the user's
	nearest   *function    // the first that is no conduit, or nil
	once      *function    // that the Once runs, if the class is shared
	call      callers.Call // the user's nearest, or else the place of the nearest function
	inProgram bool         // a frame is not the standard library's or ddgen's
	direct    bool         // only the standard library stands between the user's call and the system
}

// A walk is what the return addresses so far say, from the system outwards. Each keeps those that follow from it, so that
// a stack which has been seen costs a load for each address. A walk does not change once another goroutine can see it.
type walk struct {
	asker
	realIf trait // see [identify]

	left     bool // this package's frames
	decided  bool // the class is
	done     bool // no further frame matters
	indirect bool // see [asker.direct]

	previous, inOnce *function
	callee           *callers.Frame

	address uintptr
	first   race.Pointer[walk] // most have only one that follows
	others  container.Cache[walk]
}

// The walks with which each use of [identify] begins.
var (
	anyRequest = new(walk)
	anyInput   = &walk{realIf: ofDdgen}
	anyClock   = &walk{realIf: ofDdgen | keepsTime}
)

// walks counts those that are kept. Recursion can make any number, so those beyond maxWalks are not.
var walks race.Uint64

const maxWalks = 1 << 15

// identify reads the stack of the request under way, as far as the user's code.
//
// The first frame that decides does so. Those of ddgen's and of package testing count only while all before them are the
// standard library's, since they also call the program. The request is also real if the nearest function has a trait of w.realIf.
//
//go:norace
func identify(w *walk) asker {
	var stack callers.Stack
	for !w.done {
		address := stack.NextAddress()
		if address == 0 {
			break
		}
		next := w.first.Load()
		if next == nil || next.address != address {
			next = w.follow(address)
		}
		w = next
	}
	a := w.asker
	if a.class == real {
		return a
	}
	switch g := gate.Identified(); {
	case g != nil && g.Inside && (a.class != shared || world != nil):
		a.class = within
	case w.decided, g != nil, a.inProgram:
	case a.traits&collects != 0:
		a.class = optional
	case a.traits&ofNet != 0: // one of the goroutines with which package net dials and resolves
		a.class = within
	}
	return a
}

// follow returns the walk that has come to one more address.
//
//go:norace
func (w *walk) follow(address uintptr) *walk {
	if next := w.others.Get(uint64(address)); next != nil {
		return next
	}
	next := &walk{
		asker: w.asker, realIf: w.realIf, left: w.left, decided: w.decided, indirect: w.indirect,
		previous: w.previous, inOnce: w.inOnce, callee: w.callee, address: address,
	}
	functions := functionsAt(address)
	for i := 0; i < len(functions) && !next.done; i++ {
		next.classify(&functions[i])
	}
	for _, frame := range callers.FramesAt(address) {
		if !next.done {
			next.place(frame, frame.Own && !isConduit(functions, frame.Package))
		}
	}
	switch {
	case walks.Add(1) > maxWalks:
	case w.first.Load() == nil:
		w.first.Store(next) // should two do so at once, the loser is made again
	default:
		w.others.Add(uint64(address), next)
	}
	return next
}

// classify takes in the next function.
//
//go:norace
func (w *walk) classify(f *function) {
	if !w.left && f.traits&ofEdge != 0 {
		return
	}
	w.left, w.traits = true, w.traits|f.traits
	isNearest := w.nearest == nil && f.traits&conduit == 0
	if isNearest {
		w.nearest = f
	}
	switch {
	case isNearest && f.traits&w.realIf != 0 && w.inOnce == nil:
		w.class, w.done = real, true
	case w.decided:
	case f.traits&runsOnce != 0 && w.inOnce == nil:
		w.inOnce = w.previous
	case f.traits&ofSync != 0:
	case w.inOnce != nil && f.traits&ofDdgen == 0:
		w.class, w.once, w.decided = shared, w.inOnce, true
	case !w.inProgram && f.traits&(machinery|harmless) != 0:
		w.class, w.done = real, true
	case !w.inProgram && f.traits&unrecorded != 0:
		w.class, w.decided = optional, true
	default:
		w.previous, w.inOnce, w.inProgram = f, nil, w.inProgram || f.traits&(standard|ofDdgen) == 0
	}
}

// place takes in the next frame that a report could name.
//
//go:norace
func (w *walk) place(frame *callers.Frame, own bool) {
	switch {
	case own:
		w.call, w.inProgram, w.direct, w.done = *frame.CallOf(w.callee), true, !w.indirect && w.traits&ofDdgen == 0, true
	case w.call.Site == "" && w.nearest != nil:
		w.call = *frame.CallOf(nil)
	}
	w.callee, w.indirect = frame, w.indirect || !isStandard(frame.Package)
}

// isConduit reports whether a package of one of the functions is one. ddgen uses those too, even where they are the code under test.
//
//go:norace
func isConduit(functions []function, importPath string) bool {
	for i := range functions {
		if functions[i].importPath == importPath && functions[i].traits&conduit != 0 {
			return true
		}
	}
	return false
}
