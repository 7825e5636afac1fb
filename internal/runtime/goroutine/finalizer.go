package goroutine

import "github.com/ddgen/ddgen/internal/base/site"

// A Finalizer identifies a finalizer or a cleanup that instrumented code has set, in every run.
type Finalizer struct {
	Site    site.Text
	Setter  string // the function of package runtime
	Parent  uint64 // the goroutine that called that
	Ordinal uint64 // among those that Parent has set, from 1
	Cause   uint32 // as in [Life]
	// Release has room for a value, for which Go's goroutine for finalizers waits. It is nil outside a replay.
	Release chan<- struct{}
}

// LetOthersRun lets Go begin its next finalizer.
func (f *Finalizer) LetOthersRun() {
	select {
	case f.Release <- struct{}{}:
	default:
	}
}
