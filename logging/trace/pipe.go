package trace

// The bits of the one byte of a [PipeRead]'s Payload, which is absent if none is set.
const (
	// Drained says that the read left no bytes.
	Drained = 1 << iota
	// MadeRoom says that a write may have waited for the read, and so its goroutine's next events, though they are logged earlier.
	MadeRoom
)

// AwaitedKind returns the kind of the wait that an [Awaited] note ends, or 0 for any other record.
func (r *Record) AwaitedKind() Kind {
	if r.Kind != Awaited || len(r.Payload) == 0 {
		return 0
	}
	return Kind(r.Payload[0])
}
