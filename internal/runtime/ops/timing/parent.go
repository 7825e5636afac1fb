package timing

import (
	"errors"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
)

// A parent may be of the program's own type, with a channel of its own or with the values of another context. Package context
// would then start a goroutine that waits for that channel and cancels the child, with no events. So it is
// shown an [ownParent] instead, and a recorded goroutine does the same work.

// propagateSite stands for that place in package context.
var propagateSite = site.Site{Package: "context", Function: "cancelCtx.propagateCancel", File: "context.go", Name: "parent.Done()", Library: true}.Encode()

// An ownParent stands in for such a parent while its child is made. Package context hands its AfterFunc the function that cancels
// the child, which asks for Err and for one Value. Those answer from memory, since the parent's own methods may have events.
type ownParent struct {
	parent      Context
	done, never <-chan struct{}
	timeless    bool // see [timeless]
	cancelChild func()
	err         error
	key, value  any
}

// newOwnParent returns nil unless package context would start a goroutine for a child of parent. It decides as that package does.
//
//go:norace
func newOwnParent(parent Context, done <-chan struct{}, derive func(Context, bool) Context) *ownParent {
	if _, registers := parent.(interface{ AfterFunc(func()) func() bool }); registers || done == nil || plainScopeOf(parent) != nil {
		return nil
	}
	key := cancelKey(derive)
	if key == nil {
		return nil
	}
	value := parent.Value(key)
	if inner, ok := value.(Context); ok && reflect.TypeOf(value).String() == "*context.cancelCtx" && inner.Done() == done {
		return nil
	}
	if channel.Select(propagateSite, []*channel.Case{receiving(done)}, nil) != channel.None {
		return nil
	}
	return &ownParent{parent: parent, done: done, never: make(chan struct{}), key: key, value: value}
}

var knownKey race.Pointer[any]

// cancelKey returns the key by which package context asks a parent for its nearest context that can be cancelled, or nil.
// It learns that from a child that it makes and ends at once.
//
//go:norace
func cancelKey(derive func(Context, bool) Context) any {
	if key := knownKey.Load(); key != nil {
		return *key
	}
	asked := &ownParent{timeless: true, never: make(chan struct{}), err: errors.ErrUnsupported}
	derive(asked, true)
	if asked.cancelChild == nil {
		return nil
	}
	asked.cancelChild()
	knownKey.Store(&asked.key)
	return asked.key
}

func (p *ownParent) Deadline() (time.Time, bool) {
	if p.timeless {
		return time.Time{}, false
	}
	return p.parent.Deadline()
}

func (p *ownParent) Done() <-chan struct{} { return p.never }
func (p *ownParent) Err() error            { return p.err }

func (p *ownParent) Value(key any) any {
	if p.parent == nil { // see cancelKey
		p.key = key
	}
	if key == p.key {
		return p.value
	}
	return p.parent.Value(key)
}

func (p *ownParent) AfterFunc(f func()) (stop func() bool) {
	p.cancelChild = f
	return func() bool { return false }
}

// restore gives a new child the parent that it would have natively. Only its timer can use it yet, which
// reads that field once it has ended the child under its lock. So a child that has ended keeps p.
func (p *ownParent) restore(child Context) {
	mutex := field[sync.Mutex](child, "mu")
	mutex.Lock()
	defer mutex.Unlock()
	if quietErr(child) != nil {
		return
	}
	f := reflect.ValueOf(child).Elem().FieldByName("Context")
	reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem().Set(reflect.ValueOf(p.parent))
}

// watch starts the goroutine that cancels the child when the parent ends.
func (p *ownParent) watch(s *Scope, child Context) {
	go gate.Spawn(propagateSite).Run(func() { p.propagate(s, child) })
}

func (p *ownParent) propagate(s *Scope, child Context) {
	parentEnded, childEnded := receiving(p.done), receiving(Done(propagateSite, child))
	chosen := channel.Select(propagateSite, []*channel.Case{parentEnded, childEnded}, func(debugger channel.Debugger) int {
		select {
		case <-channel.Armed[struct{}](parentEnded):
			return 0
		case <-channel.Armed[struct{}](childEnded):
			return 1
		case debugger <- struct{}{}:
			return channel.None
		}
	})
	if chosen == 0 {
		p.err, p.value = p.parent.Err(), p.parent.Value(p.key) // which gives the cause, and may have changed
		if isTimeout(p.err) {
			s.passedOn.Store(1)
		}
		s.cancelAt(propagateSite, child, p.cancelChild)
	}
}

// isTimeoutPassedOn reports whether s or an ancestor was cancelled because its [ownParent] timed out.
// Its error is then a deadline's, and yet a Cancel explains it.
//
//go:norace
func (s *Scope) isTimeoutPassedOn() bool {
	for ; s != nil; s = s.parent {
		if s.passedOn.Load() != 0 && s.cancel.Load() != nil {
			return true
		}
	}
	return false
}

// receiving returns the case <-done, of a channel on which nothing is ever sent.
func receiving(done <-chan struct{}) *channel.Case {
	r := new(struct {
		channel.Case
		open  bool
		value struct{}
		_     byte // keeps the address of value within the struct
	})
	r.Describe(propagateSite, channel.Address(done), channel.ElementOf[struct{}](), false)
	r.Bind(unsafe.Pointer(&r.value), &r.open)
	return &r.Case
}
