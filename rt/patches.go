package rt

import (
	"sync"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/runtime/ops/syncs"
	"github.com/ddgen/ddgen/internal/runtime/ops/system"
)

// Package io cannot import this one. Its patch hands each operation of an io.Pipe to this variable, which does
// it as rewritten code would. The interface is declared again there, and must be identical. Each at is a [Site].
//
//go:linkname ioPipe ddgen.ioPipe
var ioPipe interface {
	MakeData(at string) chan []byte
	MakeCount(at string) chan int
	MakeDone(at string) chan struct{}
	IsDone(at, doneAt string, done chan struct{}) bool
	Receive(at, dataAt, doneAt string, data chan []byte, done chan struct{}) ([]byte, bool)
	Send(at, dataAt, doneAt string, data chan []byte, bytes []byte, done chan struct{}) bool
	ReceiveCount(at string, count chan int) int
	SendCount(at string, count chan int, n int)
	Close(at string, done chan struct{})
	Lock(at string, mutex *sync.Mutex)
	Unlock(at string, mutex *sync.Mutex)
	Do(at string, once *sync.Once, f func())
}

// signalHook is called by the patched package os/signal.
//
//go:linkname signalHook ddgen.nextSignal
var signalHook func(at string, receive func() uint32) uint32

// mutexes is called by the patched package testing, for the one lock whose order a test can see.
//
//go:linkname mutexes ddgen.mutexes
var mutexes struct {
	Lock, Unlock func(at string, mutex *sync.Mutex)
}

// installPatchHooks has the patched packages of the standard library call the runtime.
func installPatchHooks() {
	ioPipe = &pipeOperations{}
	mutexes.Lock, mutexes.Unlock = ioPipe.Lock, ioPipe.Unlock
	signalHook = nextSignal
	system.Install()
}

func nextSignal(at string, receive func() uint32) uint32 { return system.NextSignal(Site(at), receive) }

type pipeOperations struct{}

func (*pipeOperations) MakeData(at string) chan []byte   { return Made(Site(at), make(chan []byte)) }
func (*pipeOperations) MakeCount(at string) chan int     { return Made(Site(at), make(chan int)) }
func (*pipeOperations) MakeDone(at string) chan struct{} { return Made(Site(at), make(chan struct{})) }

func (*pipeOperations) IsDone(at, doneAt string, done chan struct{}) bool {
	closed := Receiving(Site(doneAt), done)
	return Poll(Site(at), closed.Case()) == 0
}

func (*pipeOperations) Receive(at, dataAt, doneAt string, data chan []byte, done chan struct{}) ([]byte, bool) {
	got, closed := Receiving(Site(dataAt), data), Receiving(Site(doneAt), done)
	choice := Select(Site(at), func(debugger Debugger) Choice {
		select {
		case got.Value, got.OK = <-got.Chan():
			return 0
		case closed.Value, closed.OK = <-closed.Chan():
			return 1
		case debugger <- struct{}{}:
			return Interrupted
		}
	}, got.Case(), closed.Case())
	return got.Value, choice == 0
}

func (*pipeOperations) Send(at, dataAt, doneAt string, data chan []byte, bytes []byte, done chan struct{}) bool {
	given, closed := Sending(Site(dataAt), data, bytes), Receiving(Site(doneAt), done)
	return Select(Site(at), func(debugger Debugger) Choice {
		select {
		case given.Chan() <- given.Value:
			return 0
		case closed.Value, closed.OK = <-closed.Chan():
			return 1
		case debugger <- struct{}{}:
			return Interrupted
		}
	}, given.Case(), closed.Case()) == 0
}

func (*pipeOperations) ReceiveCount(at string, count chan int) int { return Recv(Site(at), count) }
func (*pipeOperations) SendCount(at string, count chan int, n int) { Send(Site(at), count, n) }
func (*pipeOperations) Close(at string, done chan struct{})        { Close(Site(at), done) }
func (*pipeOperations) Lock(at string, mutex *sync.Mutex)          { syncs.Mutex(mutex).Lock(Site(at)) }
func (*pipeOperations) Unlock(at string, mutex *sync.Mutex)        { syncs.Mutex(mutex).Unlock(Site(at)) }
func (*pipeOperations) Do(at string, once *sync.Once, f func())    { syncs.Do(Site(at), once, f) }
