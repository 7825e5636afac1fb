package goroutine

// Scratch returns size bytes in which to build a payload. They are g's until the next call.
//
//go:norace
func (g *G) Scratch(size int) []byte {
	if size <= len(g.small) {
		return g.small[:size]
	}
	if size > len(g.scratch) {
		g.scratch = make([]byte, size)
	}
	return g.scratch[:size]
}

// Spare returns an empty buffer, to which a payload of unknown size can be appended. It shares the memory of [G.Scratch].
//
//go:norace
func (g *G) Spare() []byte {
	if g.scratch == nil {
		return g.small[:0]
	}
	return g.scratch[:0]
}

// KeepSpare takes back what became of [G.Spare], so that it need not grow again.
//
//go:norace
func (g *G) KeepSpare(buffer []byte) {
	const largest = 64 << 10 // a G is never freed, so it must not keep the room that one huge string took
	if cap(buffer) > max(len(g.small), len(g.scratch)) && cap(buffer) <= largest {
		g.scratch = buffer[:cap(buffer)]
	}
}
