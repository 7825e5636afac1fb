package rewrite

import (
	"go/types"
	"math"
)

// A content is what a copy of a value takes along.
type content struct {
	size    int64 // on a 64-bit machine, without padding, and at most unbounded
	pointer bool  // other than a string's
	text    bool  // a string
	lock    bool  // as vet's copylocks sees it
	invalid bool  // a part has no type, which happens only around cgo
}

const (
	wordBytes = 8
	unbounded = math.MaxInt32
)

// with returns the content of a value that is size bytes long and may have the parts of c and of other.
func (c content) with(other content, size int64) content {
	return content{min(size, unbounded), c.pointer || other.pointer, c.text || other.text, c.lock || other.lock, c.invalid || other.invalid}
}

func (f *finder) contentOf(t types.Type) content {
	c, ok := f.contents[t]
	if !ok {
		f.contents[t] = content{size: unbounded} // a constraint may mention its own parameter
		c = f.measure(t)
		f.contents[t] = c
	}
	return c
}

func (f *finder) measure(t types.Type) content {
	if parameter, ok := types.Unalias(t).(*types.TypeParam); ok {
		return f.largest(parameter.Constraint())
	}
	switch shape := t.Underlying().(type) {
	case *types.Basic:
		if shape.Kind() == types.Invalid {
			return content{invalid: true}
		}
		size := types.SizesFor("gc", "amd64").Sizeof(shape)
		return content{size: size, pointer: shape.Kind() == types.UnsafePointer, text: shape.Info()&types.IsString != 0}
	case *types.Array:
		c := f.contentOf(shape.Elem())
		return c.with(c, c.size*min(shape.Len(), unbounded))
	case *types.Struct:
		c := content{lock: canLock(types.NewPointer(t)) && !canLock(t)}
		for field := range shape.Fields() {
			part := f.contentOf(field.Type())
			c = c.with(part, c.size+part.size)
		}
		return c
	case *types.Slice:
		return content{size: 3 * wordBytes, pointer: true}
	case *types.Interface:
		return content{size: 2 * wordBytes, pointer: true}
	}
	return content{size: wordBytes, pointer: true}
}

// largest returns a content that covers every type that satisfies a constraint.
func (f *finder) largest(constraint types.Type) content {
	switch shape := constraint.Underlying().(type) {
	case *types.Interface:
		for embedded := range shape.EmbeddedTypes() {
			if c := f.largest(embedded); c.size < unbounded {
				return c
			}
		}
		return content{size: unbounded}
	case *types.Union:
		var c content
		for term := range shape.Terms() {
			other := f.largest(term.Type())
			c = c.with(other, max(c.size, other.size))
		}
		return c
	}
	return f.contentOf(constraint)
}

func canLock(t types.Type) bool {
	has := func(name string) bool {
		found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		_, isMethod := found.(*types.Func)
		return isMethod
	}
	return has("Lock") && has("Unlock")
}
