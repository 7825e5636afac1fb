package history

// Number returns the number that g has in its process's trace, and so in a replay of it.
func (g *Goroutine) Number() uint64 { return g.number }
