package syncs

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

// A ReadLocker has the readers' methods of an RWMutex.
type ReadLocker interface {
	RLock()
	RUnlock()
}

type readSide struct{ ReadLocker }

func (r readSide) Lock()   { r.RLock() }
func (r readSide) Unlock() { r.RUnlock() }
func (r readSide) TryLock() bool {
	return r.ReadLocker.(interface{ TryRLock() bool }).TryRLock()
}

var rlockerType = reflect.TypeOf(new(sync.RWMutex).RLocker())

// Behind returns the lock that a method of l stands for. If the method is the
// program's own, which logs its own events, the result only calls it.
func Behind(l sync.Locker, method *promotion.Method) Lock {
	switch l := l.(type) {
	case *sync.Mutex:
		return Mutex(l)
	case *sync.RWMutex:
		return Writing(l)
	case nil:
		return Mutex(nil)
	}
	return lockOf(method.Receiver(l), writing, l)
}

// BehindReaders is [Behind] for RLock and RUnlock.
func BehindReaders(l ReadLocker, method *promotion.Method) Lock {
	if m, ok := l.(*sync.RWMutex); ok || l == nil {
		return Reading(m)
	}
	return lockOf(method.Receiver(l), reading, readSide{l})
}

// lockOf returns the Lock that the methods of through reach. side is the one that they take of an RWMutex.
func lockOf(receiver any, side mode, through sync.Locker) Lock {
	switch receiver := receiver.(type) {
	case *sync.Mutex:
		return Lock{address: unsafe.Pointer(receiver), through: through}
	case *sync.RWMutex:
		return Lock{address: unsafe.Pointer(receiver), mode: side, through: through}
	}
	if reflect.TypeOf(receiver) == rlockerType {
		return Lock{address: reflect.ValueOf(receiver).UnsafePointer(), mode: reading, through: through}
	}
	return Lock{through: through}
}
