package typed

import (
	"go/types"
	"math"
)

// A Content is what a copy of a value takes along.
type Content struct {
	Size    int64 // on a 64-bit machine, without padding, and at most unbounded
	Pointer bool  // other than a string's
	Text    bool  // a string
	Lock    bool  // as vet's copylocks sees it
	Invalid bool  // a part has no type, which happens only around cgo
}

const (
	// WordBytes is the size of a word, for [Content.Size].
	WordBytes = 8
	unbounded = math.MaxInt32
	// maxCopyBytes is far below the size from which Go boxes a value on the heap.
	maxCopyBytes = 256
)

// Copyable reports whether generated code may pass such a value to the runtime, with no allocation and no copy of a lock.
func (c Content) Copyable() bool { return !c.Lock && !c.Invalid && c.Size <= maxCopyBytes }

// with returns the content of a value that is size bytes long and may have the parts of c and of other.
func (c Content) with(other Content, size int64) Content {
	return Content{min(size, unbounded), c.Pointer || other.Pointer, c.Text || other.Text, c.Lock || other.Lock, c.Invalid || other.Invalid}
}

// ContentOf measures t. For a type parameter it covers every type that satisfies the constraint.
func (p *Package) ContentOf(t types.Type) Content {
	c, ok := p.contents[t]
	if !ok {
		p.contents[t] = Content{Size: unbounded} // a constraint may mention its own parameter
		c = p.measure(t)
		p.contents[t] = c
	}
	return c
}

func (p *Package) measure(t types.Type) Content {
	if parameter, ok := types.Unalias(t).(*types.TypeParam); ok {
		return p.largest(parameter.Constraint())
	}
	switch shape := t.Underlying().(type) {
	case *types.Basic:
		if shape.Kind() == types.Invalid {
			return Content{Invalid: true}
		}
		size := types.SizesFor("gc", "amd64").Sizeof(shape)
		return Content{Size: size, Pointer: shape.Kind() == types.UnsafePointer, Text: shape.Info()&types.IsString != 0}
	case *types.Array:
		c := p.ContentOf(shape.Elem())
		return c.with(c, c.Size*min(shape.Len(), unbounded))
	case *types.Struct:
		c := Content{Lock: canLock(types.NewPointer(t)) && !canLock(t)}
		for field := range shape.Fields() {
			part := p.ContentOf(field.Type())
			c = c.with(part, c.Size+part.Size)
		}
		return c
	case *types.Slice:
		return Content{Size: 3 * WordBytes, Pointer: true}
	case *types.Interface:
		return Content{Size: 2 * WordBytes, Pointer: true}
	}
	return Content{Size: WordBytes, Pointer: true}
}

// largest returns a content that covers every type that satisfies a constraint.
func (p *Package) largest(constraint types.Type) Content {
	switch shape := constraint.Underlying().(type) {
	case *types.Interface:
		for embedded := range shape.EmbeddedTypes() {
			if c := p.largest(embedded); c.Size < unbounded {
				return c
			}
		}
		return Content{Size: unbounded}
	case *types.Union:
		var c Content
		for term := range shape.Terms() {
			other := p.largest(term.Type())
			c = c.with(other, max(c.Size, other.Size))
		}
		return c
	}
	return p.ContentOf(constraint)
}

func canLock(t types.Type) bool {
	has := func(name string) bool {
		found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		_, isMethod := found.(*types.Func)
		return isMethod
	}
	return has("Lock") && has("Unlock")
}
