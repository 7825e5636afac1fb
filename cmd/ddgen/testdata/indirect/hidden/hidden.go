// Package hidden promotes methods through fields that other packages cannot name.
package hidden

import (
	"sync/atomic"
	"time"
)

type (
	stopper interface{ Stop() bool }
	loader  interface{ Load() int64 }
)

type Both struct {
	stopper
	loader
}

func New() Both { return Both{time.NewTimer(time.Hour), new(atomic.Int64)} }
