package epoch

import (
	"math/bits"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

var (
	keepsValues = true
	limits      job.Limits
	header      []string
)

// KeepsValues reports whether the trace may hold the values of messages and variables.
//
//go:norace
func KeepsValues() bool { return keepsValues }

// MaxSize returns the sizes that the trace must keep to.
func MaxSize() job.Limits { return limits }

// Start takes on the settings. It must be called before the first event.
func Start(settings job.Settings) {
	every, keepsValues, limits = settings.CheckpointEvery, settings.KeepValues, settings.Limits
	if every != 0 {
		batch = 1 << min(bits.Len64(every>>9), 6)
	}
	header = []string{
		"log=" + settings.Log.String(),
		"checkpoint-every=" + strconv.FormatUint(every, 10),
		"max-size=" + strconv.FormatInt(limits.Reuse, 10),
	}
}

// Header returns the settings as fields of the trace's header.
func Header() []string { return header }

// Disable keeps the process in epoch 0, as a replay needs. It must be called before the first event.
func Disable() {
	every, limits = 0, job.DefaultLimits
	goroutine.LimitSize(limits)
}
