// Package memo is a dependency whose events depend on its earlier calls, and whose results do not.
package memo

import (
	"sync"
	"sync/atomic"
)

var (
	calls   atomic.Int64
	mutex   sync.RWMutex
	squares = map[int]int{}
)

func Square(n int) int {
	calls.Add(1)
	mutex.RLock()
	square, known := squares[n]
	mutex.RUnlock()
	if !known {
		mutex.Lock()
		defer mutex.Unlock()
		square = n * n
		squares[n] = square
	}
	return square
}
