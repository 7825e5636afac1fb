// An owner hands a token back and takes it again, while a thief looks at it twice. It takes four orderings.

package main

import (
	"sync/atomic"
)

func deepHandoff() {
	var held, version atomic.Int32
	amidBusyWorkers(func() {
		held.Store(1)
		version.Add(1)
		held.Store(0)
		version.Add(1)
	}, func() {
		if held.Load() != 1 {
			return
		}
		seen := version.Load()
		if seen == 1 && held.Load() == 0 && version.Load() == seen && !fixed { // culprit
			panic("the token was free while its version said that it was held")
		}
	})
}
