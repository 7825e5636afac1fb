package traceback

import "runtime"

// profile returns the native form of a goroutine profile's stack, or nil if the goroutine would not exist.
// A stack has a return address for each frame, also for an inlined one.
func profile(stack []uintptr) []uintptr {
	classes, state := make([]class, len(stack)), runnable
	for i, pc := range stack {
		f := runtime.FuncForPC(pc - 1)
		if f == nil { // C code
			continue
		}
		file, line := f.FileLine(pc - 1)
		classes[i] = classify(f.Name(), file, line)
		if i == 0 && f.Name() == gopark {
			state = "waiting"
		}
	}
	v := newView(classes, state)
	if v.hidden {
		return nil
	}
	native := make([]uintptr, 0, len(stack))
	if v.wait != nil {
		native = append(native, stack[0])
		for i := range v.wait.frames {
			native = appendEntry(native, &v.wait.frames[i])
		}
	}
	for i := v.first; i < len(stack); i++ {
		switch {
		case rules[classes[i].rule].native != nil:
			native = appendEntry(native, rules[classes[i].rule].native)
		case classes[i].kind == library && i+1 < len(stack) && classes[i+1].kind.isOwn():
			native = moveOutOfLine(append(native, stack[i]))
		case !classes[i].kind.isOwn():
			native = append(native, stack[i])
		}
	}
	return native
}

func appendEntry(stack []uintptr, f *function) []uintptr {
	if f.entry() == 0 {
		return stack
	}
	return append(stack, f.entry()+1)
}

// inlinable are the functions that block or call back, and that the compiler inlines into ddgen's.
var inlinable = []function{{name: mutexLock}, {name: "sync.(*RWMutex).RLock"}, {name: "sync.(*Once).Do"}, {name: "sync.(*Map).Range"}}

// moveOutOfLine takes a stack that ends with a function that ddgen has called. If that was inlined, Go would
// restore ddgen's frame from the address. So its frames get the addresses of the same calls in the function's own copy.
func moveOutOfLine(stack []uintptr) []uintptr {
	last := runtime.FuncForPC(stack[len(stack)-1] - 1)
	var entry uintptr
	for i := range inlinable {
		if inlinable[i].name == last.Name() {
			entry = inlinable[i].entry()
		}
	}
	if entry == 0 || entry == last.Entry() {
		return stack
	}
	first := len(stack) - 1
	for first > 0 && runtime.FuncForPC(stack[first-1]-1).Entry() == last.Entry() {
		first--
	}
	file, line := runtime.FuncForPC(stack[first] - 1).FileLine(stack[first] - 1)
	for pc := entry; runtime.FuncForPC(pc).Entry() == entry; pc++ {
		if otherFile, otherLine := runtime.FuncForPC(pc).FileLine(pc); otherFile == file && otherLine == line {
			return appendInlined(stack[:first], pc)
		}
	}
	return append(stack[:first], entry+1)
}

// appendInlined appends the frame at pc and those that it is inlined into.
func appendInlined(stack []uintptr, pc uintptr) []uintptr {
	frames := runtime.CallersFrames([]uintptr{pc + 1, 0}) // Go fills in inlined frames only before another address
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, frame.PC+1)
	}
	return stack
}
