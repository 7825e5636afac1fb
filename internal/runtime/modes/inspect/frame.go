// Package inspect reads and changes a goroutine's variables for the debugger, and evaluates expressions over them.
// Start at [Scope]. The operators and functions are those of package eval.
//
// A goroutine shows its variables as it comes to an operation; see rt.With. Some lie on
// its stack, which may move and which no other goroutine may point into. So a [Frame] has a
// copy of whatever lies there, and refers to the heap as the variables do. A change to
// the heap is made at once. One to a copy is made again by the goroutine when it goes on.
package inspect

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

// A Frame is the variables that a goroutine has shown at one site.
type Frame struct {
	site    site.Text
	names   string
	values  []any
	words   []uint64 // holds the values that have no pointers
	copies  []copied
	roots   []reflect.Value // each variable, once it has been asked for
	reached bool            // the goroutine has come to the operation
}

// A copied is a piece of the heap that stands for something of the goroutine's own.
type copied struct {
	start unsafe.Pointer
	kind  reflect.Type // of the piece, or of the map that start points to
	size  uintptr      // 0 for a map
	depth uintptr      // of the original on the stack
	name  string       // or the variable, which has no address
}

// unread stands for a variable that could not be copied.
type unread struct{}

// A Stack is the frames of one goroutine: an operation's operands may have operations of their own.
// Only that goroutine uses it while it runs.
type Stack struct {
	frames  []*Frame // those beyond its length are spare
	changes []change
}

// maxFrames bounds the frames whose operations were never reached, as after a panic.
const maxFrames = 64

// Show takes the arguments of rt.With, which lie on the caller's stack.
func (s *Stack) Show(at site.Text, names string, values []any) {
	if len(s.changes) > 0 {
		s.revisit(at)
	}
	if n := len(s.frames); n > 0 && s.frames[n-1].reached {
		s.truncate(n - 1)
	} else if n == maxFrames {
		s.frames = slices.Delete(s.frames, 0, 1)
	}
	s.frames = slices.Grow(s.frames, 1)[:len(s.frames)+1]
	top := &s.frames[len(s.frames)-1]
	if *top == nil {
		*top = new(Frame)
	}
	f := *top
	f.site, f.names, f.values = at, names, slices.Grow(f.values, len(values))[:len(values)]
	for i := range values {
		f.capture(&f.values[i], &values[i])
	}
}

// truncate keeps the first n frames, and lets go of what the others refer to.
func (s *Stack) truncate(n int) {
	for _, f := range s.frames[n:] {
		clear(f.values)
		*f = Frame{values: f.values[:0], words: f.words[:0]}
	}
	s.frames = s.frames[:n]
}

// Reach returns the frame of the operation that the goroutine has come to, or nil if it showed none.
func (s *Stack) Reach(at site.Text) *Frame {
	for i, f := range slices.Backward(s.frames) {
		if f.site == at {
			s.truncate(i + 1)
			f.reached = true
			return f
		}
	}
	if n := len(s.frames); n > 0 && s.frames[n-1].reached {
		s.truncate(n - 1)
	}
	return nil
}

// Names returns the frame's variables. f may be nil.
func (f *Frame) Names() []string {
	if f == nil {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(f.names, "&", ""))[:len(f.values)]
}

// find returns the index of a variable, or -1, and whether the frame has its address in place of its value.
func (f *Frame) find(name string) (index int, isAddress bool) {
	if f == nil {
		return -1, false
	}
	for rest := f.names; index < len(f.values); index++ {
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		if word, isAddress := strings.CutPrefix(word, "&"); word == name {
			return index, isAddress
		}
	}
	return -1, false
}

// variable returns the place of a variable, or of its copy.
func (f *Frame) variable(name string) (_ reflect.Value, ok bool) {
	i, isAddress := f.find(name)
	if i < 0 {
		return reflect.Value{}, false
	}
	if f.roots == nil {
		f.roots = make([]reflect.Value, len(f.values))
	}
	switch v := reflect.ValueOf(f.values[i]); {
	case f.roots[i].IsValid():
	case f.values[i] == any(unread{}):
		fail("%s is too large to be read from its goroutine's stack", name)
	case isAddress:
		f.roots[i] = v.Elem()
	default:
		if !v.IsValid() { // a nil interface
			v = reflect.Zero(anyType)
		}
		f.roots[i] = duplicate(v)
		f.copies = append(f.copies, copied{start: f.roots[i].Addr().UnsafePointer(), kind: v.Type(), size: max(v.Type().Size(), 1), name: name})
	}
	return f.roots[i], true
}

// Settable reports whether a variable can be assigned to.
func (f *Frame) Settable(name string) bool {
	words := strings.Fields(f.names)
	list, ok := strings.CutPrefix(words[len(words)-1], "=")
	return slices.Contains(words, "&"+name) || ok && slices.Contains(strings.Split(list, ","), name)
}

// Shown returns the frame as the arguments of rt.With, with any changes.
func (f *Frame) Shown() (names string, values []any) {
	if f == nil {
		return "", nil
	}
	values = slices.Clone(f.values)
	for i, root := range f.roots {
		if root.IsValid() {
			values[i] = root.Interface()
		}
	}
	return f.names, values
}

var anyType = reflect.TypeFor[any]()

// duplicate returns an addressable copy of v.
func duplicate(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	return clone
}

// A change is an assignment that its goroutine has yet to make.
type change struct {
	value, key reflect.Value
	mapType    reflect.Type // if it has a key
	depth      uintptr      // of the place or the map, if it is on the stack

	// Or else it is to a part of a variable, after the operation at site.
	name   string
	offset uintptr
	site   site.Text
	nested int // visits of site that have begun since, by recursion
}

// Pending reports whether the goroutine has changes to make.
func (s *Stack) Pending() bool { return len(s.changes) > 0 }

// Resume makes the changes to the caller's stack. The operation at which they were asked for must not have returned.
func (s *Stack) Resume() {
	for _, c := range s.changes {
		if c.depth != 0 {
			c.applyToStack()
		}
	}
	s.changes = slices.DeleteFunc(s.changes, func(c change) bool { return c.depth != 0 })
}

// applyToStack must run on the goroutine that owns the stack. A depth is a distance from the stack's
// base, so it stays right when the stack moves, and place is a real pointer that moves with it.
func (c *change) applyToStack() {
	place := goroutine.AtDepth(c.depth)
	if c.key.IsValid() {
		reflect.NewAt(c.mapType, memory.Hide(unsafe.Pointer(&place))).Elem().SetMapIndex(c.key, c.value)
	} else {
		reflect.NewAt(c.value.Type(), place).Elem().Set(c.value)
	}
}

// revisit drops the changes to variables that turned out not to be read again, and counts a recursion.
func (s *Stack) revisit(at site.Text) {
	s.changes = slices.DeleteFunc(s.changes, func(c change) bool { return c.nested < 0 })
	for i := range s.changes {
		if c := &s.changes[i]; c.site == at {
			c.nested++
		}
	}
}

// Edited reports whether variables must be assigned to after the operation at a site.
func (s *Stack) Edited(at site.Text) (due bool) {
	for i := range s.changes {
		if c := &s.changes[i]; c.site == at {
			c.nested--
			due = due || c.nested < 0
		}
	}
	return due
}

// Assign makes the changes that [Stack.Edited] found due to the variable at p.
func (s *Stack) Assign(name string, p unsafe.Pointer) {
	due := func(c change) bool { return c.nested < 0 && c.name == name }
	for _, c := range s.changes {
		if due(c) {
			reflect.NewAt(c.value.Type(), unsafe.Add(p, c.offset)).Elem().Set(c.value)
		}
	}
	s.changes = slices.DeleteFunc(s.changes, due)
}
