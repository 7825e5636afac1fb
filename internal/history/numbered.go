package history

// ObjectNumbered returns the object that has a number in the trace of p, or none for 0.
func (p *Process) ObjectNumbered(number uint64) Object { return p.object(number) }
