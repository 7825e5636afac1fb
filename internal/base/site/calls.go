package site

// A CallTracker tells where one goroutine's calls into libraries begin. C stands for a call of the user's, and S for a site.
//
// Nothing marks a library's return. So a call begins when the goroutine's previous operation was not
// under it, or when the site with which it began comes round again, as it does in the user's loop.
type CallTracker[C, S comparable] struct {
	call  C
	first S
}

// Begins takes each operation in turn, and reports whether it is the first of a call.
// call is the zero value unless the operation is in a library, with that call on the stack.
//
//go:norace
func (t *CallTracker[C, S]) Begins(call C, at S) bool {
	var none C
	if call != t.call {
		t.call, t.first = call, at
	}
	return call != none && at == t.first
}
