package goroutine

import (
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/logging"
)

// Every record carries the epoch, so the count is kept here. Package epoch decides when it advances.

// Policy is gate.Hooks.Policy, which gate.Install copies here.
var Policy logging.Policy

var epoch race.Uint64

// Epoch returns the process's epoch, which every record carries.
//
//go:norace
func Epoch() uint64 { return epoch.Load() }

// NextEpoch begins the next epoch.
//
//go:norace
func NextEpoch() { epoch.Add(1) }

// LimitSize bounds the trace's size. It must be called before the first event.
func LimitSize(limits job.Limits) {
	output.Limit(limits, &epoch)
	dropsEpochs = limits.Reuse != 0
}

var dropsEpochs bool

// MayDrop reports whether the trace may come to lack the records of an epoch while it has those of the present one.
//
//go:norace
func MayDrop(then uint64) bool { return dropsEpochs && then != 0 && then != epoch.Load() }

// AllowSize lets the trace take size bytes beyond the limit at which it would stop. It must be called before the first event.
func AllowSize(size int64) { output.Allow(size) }

// Shape returns the number by which records name the shape of a flat type.
//
//go:norace
func Shape(shape string) uint32 { return sites.Shape(output, shape) }
