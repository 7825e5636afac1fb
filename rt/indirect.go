package rt

import (
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/ops/outside"
	"github.com/ddgen/ddgen/internal/runtime/ops/tests"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

// A method of an interface or a type parameter may turn out to be a recorded one, if it has the same
// name and signature. There is a Via function for each such method, which is used as in
//
//	ViaTimerStop(s, x).Stop()
//
// It returns x itself where the method is the program's own. That method so gets no frame of rt's above it,
// and can recover when it is deferred.

// An indirect stands in for a value whose method may reach a recorded one. It finds that when it is called,
// as Go's promoted methods do: after go or defer, or as a method value, that is later than it is made.
// Methods that share a name are declared on types that are defined from it.
type indirect struct {
	site  Site
	value any
}

type likeIndirect interface {
	~struct {
		site  Site
		value any
	}
}

// via returns x, or a StandIn for it. I is an interface with only the method.
func via[StandIn likeIndirect, I any](s Site, x I, method *promotion.Method) I {
	if !method.MayReach(x) {
		return x
	}
	return any(StandIn{s, x}).(I)
}

// resolve returns the stand-in for the value that the method reaches, or else the value that i stands in for.
func resolve[I any](i indirect, method *promotion.Method) I {
	if standIn, ok := standInFor(i.site, method.Receiver(i.value)).(I); ok {
		return standIn
	}
	return i.value.(I)
}

// standInFor returns the stand-in for what [promotion.Method.Receiver] has found, or nil.
func standInFor(s Site, receiver any) any {
	switch r := receiver.(type) {
	case *time.Timer:
		return Timer(s, r)
	case *time.Ticker:
		return Ticker(s, r)
	case *sync.Mutex:
		return Mutex(s, r)
	case *sync.RWMutex:
		return RWMutex(s, r)
	case *sync.WaitGroup:
		return WaitGroup(s, r)
	case *sync.Cond:
		return Cond(s, r)
	case *sync.Once:
		return Once(s, r)
	case *sync.Map:
		return SyncMap(s, r)
	case *sync.Pool:
		return Pool(s, r)
	case *atomic.Int32:
		return AtomicInt32(s, r)
	case *atomic.Int64:
		return AtomicInt64(s, r)
	case *atomic.Uint32:
		return AtomicUint32(s, r)
	case *atomic.Uint64:
		return AtomicUint64(s, r)
	case *atomic.Uintptr:
		return AtomicUintptr(s, r)
	case *atomic.Bool:
		return AtomicBool(s, r)
	case *atomic.Value:
		return AtomicValue(s, r)
	case *reflect.Value:
		return Reflected(s, *r)
	case *reflect.MapIter:
		return MapIter(s, r)
	case io.Reader:
		return outside.Reader(s, r)
	case sync.Locker: // the readers' side of an RWMutex
		return Locker(s, r)
	case timing.Context:
		return Context(s, r)
	case tests.T:
		return anyTest{s, r}
	}
	return nil
}

type indirectReader indirect

func (i indirectReader) Read(buffer []byte) (int, error) {
	return resolve[io.Reader](indirect(i), promotion.Read).Read(buffer)
}

// embedsInput reports whether r has its Read from a recorded reader that it embeds, and no way of its own to give bytes.
func embedsInput(s Site, r io.Reader) bool {
	if !promotion.Read.MayReach(r) {
		return false
	}
	inner, ok := promotion.Read.Receiver(r).(io.Reader)
	if !ok || outside.Reader(s, inner) == inner {
		return false
	}
	switch r.(type) {
	case io.ByteReader, io.RuneReader:
		return false
	case io.WriterTo:
		return promotion.WriteTo.Receiver(r) == inner
	}
	return true
}
