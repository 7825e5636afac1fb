package epoch

import (
	"errors"
	"math/bits"
	"os"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging"
)

// The variables of the environment that [Start] reads.
const (
	EveryVariable      = "DDGEN_CHECKPOINT_EVERY"
	PolicyVariable     = "DDGEN_LOG"
	ValuesVariable     = "DDGEN_VALUES"
	MaxSizeVariable    = "DDGEN_MAX_SIZE"
	StopAtSizeVariable = "DDGEN_STOP_AT_SIZE"
)

// DefaultEvery is how many messages an epoch has unless the user says otherwise.
const DefaultEvery = 100_000

// defaultLimits hold unless the user gives either size. A run of 100 million events fits.
var defaultLimits = recorder.Limits{Stop: 1 << 30, SpareDisk: true}

var (
	keepsValues = true
	limits      recorder.Limits
)

// KeepsValues reports whether the trace may hold the values of messages and variables.
//
//go:norace
func KeepsValues() bool { return keepsValues }

// MaxSize returns the sizes that the trace must keep to.
func MaxSize() recorder.Limits { return limits }

// Start reads the settings, and warns of those that it cannot use. It must be called before the first event.
func Start(warn func(string)) {
	every = setting(warn, EveryVariable, ParseEvery, DefaultEvery, "using "+strconv.Itoa(DefaultEvery))
	goroutine.Policy = setting(warn, PolicyVariable, logging.ParsePolicy, logging.Policy{}, "using epoch")
	limits = readLimits(warn)
	// A misspelt wish for privacy is still one.
	keepsValues = os.Getenv(ValuesVariable) == "" || setting(warn, ValuesVariable, ParseValues, false, "using none")
	if every != 0 {
		batch = 1 << min(bits.Len64(every>>9), 6)
	}
}

func readLimits(warn func(string)) recorder.Limits {
	const unset = -1
	reuse := setting(warn, MaxSizeVariable, ParseSize, unset, "ignoring it")
	stop := setting(warn, StopAtSizeVariable, ParseSize, unset, "ignoring it")
	if reuse == unset && stop == unset {
		return defaultLimits
	}
	return recorder.Limits{Reuse: max(reuse, 0), Stop: max(stop, 0)}
}

func setting[T any](warn func(string), variable string, parse func(string) (T, error), fallback T, remedy string) T {
	text := os.Getenv(variable)
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		warn(variable + ": " + err.Error() + "; " + remedy)
		return fallback
	}
	return value
}

// Header returns the settings as fields of the trace's header.
func Header() []string {
	return []string{
		"log=" + goroutine.Policy.String(),
		"checkpoint-every=" + strconv.FormatUint(every, 10),
		"max-size=" + strconv.FormatInt(limits.Reuse, 10),
	}
}

// Disable keeps the process in epoch 0 and logs no message, as a replay needs. It must be called before the first event.
func Disable() {
	every, limits = 0, defaultLimits
	goroutine.Policy, _ = logging.ParsePolicy("none") // it is known
	goroutine.LimitSize(limits)
}

// ParseEvery reads the number of messages to an epoch. 0 turns counting off.
func ParseEvery(text string) (uint64, error) {
	count, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, errors.New(strconv.Quote(text) + " is no number of messages; give a whole number, such as 100000, or 0 for no checkpoints")
	}
	return count, nil
}

// ParseValues reads whether values may be kept.
func ParseValues(text string) (bool, error) {
	if text != "flat" && text != "none" {
		return false, errors.New(strconv.Quote(text) + " is no choice of values; there are flat, none")
	}
	return text == "flat", nil
}

const minSize = 1_000_000

var units = map[string]float64{
	"": 1, "b": 1,
	"k": 1e3, "kb": 1e3, "kib": 1 << 10, "m": 1e6, "mb": 1e6, "mib": 1 << 20,
	"g": 1e9, "gb": 1e9, "gib": 1 << 30, "t": 1e12, "tb": 1e12, "tib": 1 << 40,
}

// ParseSize reads a trace's largest size in bytes, such as 500MB or 1.5GiB. 0 sets no limit.
func ParseSize(text string) (int64, error) {
	unit := strings.TrimLeft(text, "0123456789.")
	count, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	scale, known := units[strings.ToLower(strings.TrimPrefix(unit, " "))]
	switch size := count * scale; {
	case err != nil || !known || size >= 1<<62:
		return 0, errors.New(strconv.Quote(text) + " is no size; give one such as 500MB or 2GiB")
	case size != 0 && size < minSize:
		return 0, errors.New(strconv.Quote(text) + " is too small for a trace; give at least 1MB")
	default:
		return int64(size), nil
	}
}
