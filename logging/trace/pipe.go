package trace

// AwaitedKind returns the kind of the wait that an [Awaited] note ends, or 0 for any other record.
func (r *Record) AwaitedKind() Kind {
	if r.Kind != Awaited || len(r.Payload) == 0 {
		return 0
	}
	return Kind(r.Payload[0])
}
