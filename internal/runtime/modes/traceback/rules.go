package traceback

import (
	"reflect"
	"sync"
)

// A role is what a frame of ddgen's says about its goroutine.
type role uint8

const (
	none     role = iota
	waits         // it is in an operation that can block; the innermost such frame counts
	refines       // the same, and this frame knows better than those that it has called
	parks         // the frame that it calls is the literal around a native select
	arriving      // it is at the gate, before its operation
	busy          // whatever it waits for here, its operation does not
	starts        // it runs the function of a go statement or a timer
	ends          // that function has returned
	dumps         // it has called runtime.Stack
)

// A rule describes a function of ddgen's runtime.
type rule struct {
	// function is a name without its import path, or the beginning of names if it ends in a star.
	// For a literal that has been inlined into the program, it is the file.
	function string
	role     role
	wait     *wait
	// native takes the frame's place, also as a goroutine's creator.
	native *function
}

// A wait is how a goroutine that is blocked in an operation looks natively.
type wait struct {
	state  string
	frames []function // innermost first, below runtime.gopark
}

func waitIn(state string, names ...string) *wait {
	w := &wait{state: state}
	for _, name := range names {
		w.frames = append(w.frames, function{name: name})
	}
	return w
}

const (
	mutexState = "sync.Mutex.Lock"
	mutexLock  = "sync.(*Mutex).Lock"
)

var (
	receiving = waitIn("chan receive", "runtime.chanrecv", "runtime.chanrecv1")
	sending   = waitIn("chan send", "runtime.chansend", "runtime.chansend1")
	reading   = waitIn("sync.RWMutex.RLock", "runtime.semacquire1", "sync.runtime_SemacquireRWMutexR", "sync.(*RWMutex).RLock")
)

// rules is searched in order. The script stacks.txtar fails if a function that it names is renamed.
var rules = [...]rule{
	{}, // for all other functions

	{function: "rt.Recv[...]", role: waits, wait: receiving},
	{function: "rt.RecvOK[...]", role: waits, wait: waitIn("chan receive", "runtime.chanrecv", "runtime.chanrecv2")},
	{function: "rt.Send[...]", role: waits, wait: sending},
	{function: "rt.Select", role: waits, wait: waitIn("select", "runtime.selectgo")},
	{function: "channel.(*operation).receiveAlone", role: waits, wait: receiving},
	{function: "channel.(*operation).sendAlone", role: waits, wait: sending},
	{function: "channel.(*operation).receiveFromNil", role: waits, wait: waitIn("chan receive (nil chan)", "runtime.chanrecv", "runtime.chanrecv1")},
	{function: "channel.(*operation).sendToNil", role: waits, wait: waitIn("chan send (nil chan)", "runtime.chansend", "runtime.chansend1")},
	{function: "channel.(*operation).selectNothing", role: waits, wait: waitIn("select (no cases)", "runtime.block")},
	{function: "channel.(*parking).park", role: parks},

	{function: "rt.reflectValue.Recv", role: refines, wait: waitIn("chan receive", "runtime.chanrecv", "reflect.chanrecv", "reflect.Value.recv", "reflect.Value.Recv")},
	{function: "rt.reflectValue.Send", role: refines, wait: waitIn("chan send", "runtime.chansend", "reflect.chansend0", "reflect.Value.send", "reflect.Value.Send")},
	{function: "channel.ReflectSelect", role: refines, wait: waitIn("select", "runtime.selectgo", "reflect.rselect", "reflect.select0", "reflect.Select")},

	{function: "syncs.Lock.Lock", role: waits, wait: waitIn(mutexState, "runtime.semacquire1", "internal/sync.runtime_SemacquireMutex", "internal/sync.(*Mutex).lockSlow", mutexLock)},
	{function: "rt.rwMutex.Lock", role: refines, wait: waitIn("sync.RWMutex.Lock", "runtime.semacquire1", "sync.runtime_SemacquireRWMutex", "sync.(*RWMutex).Lock")},
	{function: "rt.rwMutex.RLock", role: refines, wait: reading},
	{function: "rt.readLocker.RLock", role: refines, wait: reading},
	{function: "syncs.Wait", role: waits, wait: waitIn("sync.WaitGroup.Wait", "runtime.semacquire1", "sync.runtime_SemacquireWaitGroup", "sync.(*WaitGroup).Wait")},
	{function: "syncs.CondWait", role: waits, wait: waitIn("sync.Cond.Wait", "sync.runtime_notifyListWait"), native: &function{name: "sync.(*Cond).Wait"}},
	{function: "syncs.(*call).*", role: busy},
	{function: "syncs.Do", role: waits, wait: waitIn(mutexState, "runtime.semacquire1", "internal/sync.runtime_SemacquireMutex",
		"internal/sync.(*Mutex).lockSlow", mutexLock, "sync.(*Once).doSlow", "sync.(*Once).Do")},
	{function: "timing.Sleep", role: waits, wait: waitIn("sleep", "time.Sleep")},

	{function: "syncs.Go", native: &function{name: "sync.(*WaitGroup).Go"}},
	{function: "syncs.Go.func1", native: &function{name: "sync.(*WaitGroup).Go.func1"}},
	{function: "syncs.Go.func1.1", native: &function{name: "sync.(*WaitGroup).Go.func1.1"}},
	{function: "timing.(*ownParent).watch", native: &function{name: "context.(*cancelCtx).propagateCancel"}},
	{function: "timing.(*ownParent).propagate", role: waits, wait: waitIn("select", "runtime.selectgo"), native: &function{name: "context.(*cancelCtx).propagateCancel.func2"}},
	{function: "timing.(*callback).replayFirings", native: &function{name: timerCreator}},

	{function: "gate.Before", role: arriving},
	{function: "gate.Choose", role: arriving},
	{function: "gate.After", role: busy},
	{function: "recorder.*", role: busy},
	{function: "race.(*SpinLock).*", role: busy},

	{function: "rt.Go.func1", role: starts},
	{function: "rt/go.go", role: starts},
	{function: "gate.Child.Run", role: starts},
	{function: "syncs.Go.gowrap1", role: starts},
	{function: "timing.(*callback).fire", role: starts},
	{function: "gate.End", role: ends},
	{function: "traceback.Stack", role: dumps},
}

// timerCreator starts the goroutine of a time.AfterFunc, on no goroutine's behalf.
const timerCreator = "time.goFunc"

//go:norace
func ruleFor(name string) uint8 {
	for i := 1; i < len(rules); i++ {
		pattern := rules[i].function
		last := len(pattern) - 1
		if pattern == name || pattern[last] == '*' && hasPrefix(name, pattern[:last]) {
			return uint8(i)
		}
	}
	return 0
}

// A function is one of the standard library's, which a native stack would have.
type function struct {
	name string
	// pc is 0 until the function has been looked for. Goroutines that race to set it write the same word.
	pc uintptr
}

const notLinked = 1

// entry returns 0 if the program does not have the function.
//
//go:norace
func (f *function) entry() uintptr {
	if f.pc == 0 && findFunction != nil {
		f.pc = max(findFunction(f.name), notLinked)
	}
	if f.pc == notLinked {
		return 0
	}
	return f.pc
}

// linked is never read. It keeps the linker from dropping the functions of rules that ddgen inlines or never calls.
var linked []any //nolint:unused // Only the linker needs it.

func keepNativeFunctionsLinked() {
	linked = []any{
		(*sync.Mutex).Lock, (*sync.RWMutex).Lock, (*sync.RWMutex).RLock, (*sync.Once).Do, (*sync.WaitGroup).Go, (*sync.Map).Range,
		reflect.Value.Recv, reflect.Value.Send, reflect.Select,
		func(c chan bool) bool { _, open := <-c; return open },
		func() { select {} },
	}
}
