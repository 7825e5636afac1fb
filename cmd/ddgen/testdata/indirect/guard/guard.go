// Package guard is a dependency that passes on the lock which it is given.
package guard

import (
	"sync"

	"example.com/guard/inner"
)

func With(l sync.Locker, f func()) { inner.With(l, f) }
