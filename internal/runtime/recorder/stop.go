package recorder

import (
	"errors"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// Limit sets the limits of f. It must be called before the first record. epoch is the process's.
// f advances it when one grows too large to be dropped in time, and when recording stops.
func (f *File) Limit(limits job.Limits, epoch *race.Uint64) {
	if f == nil {
		return
	}
	f.limits, f.epoch, f.limit = limits, epoch, nil
	if limits.Reuse != 0 {
		f.limit = &limit{size: limits.Reuse / minSegment * minSegment, epoch: epoch, segments: [][]byte{f.free}}
	}
}

// Allow lets f take size bytes beyond [job.Limits.Stop]. It must be called before the first record.
func (f *File) Allow(size int64) {
	if f != nil {
		f.allowance = size
	}
}

// A limitError says that a trace may grow no further.
type limitError struct{ reason string }

func (e limitError) Error() string {
	return e.reason + "; raise the limit with --stop-at-size or DDGEN_STOP_AT_SIZE, or keep the latest events with --max-size"
}

var errCrowded = errors.New("the disk is nearly full, and the rest is left to the program")

// LacksRoom reports whether err comes of a full disk, a quota or a limit on the size of files.
func LacksRoom(err error) bool {
	return errors.Is(err, errCrowded) || slices.ContainsFunc(noRoom, func(target error) bool { return errors.Is(err, target) })
}

// fit returns how many of size bytes the next segment may have, which is at least need, or else an error.
//
//go:norace
func (f *File) fit(size, need int) (int, error) {
	if f.limits.Stop != 0 {
		left := (f.limits.Stop+f.allowance)/minSegment*minSegment - f.extent
		if left < int64(need) {
			return 0, limitError{"the trace has reached its limit of " + strconv.FormatInt(f.limits.Stop, 10) + " bytes"}
		}
		size = int(min(int64(size), left))
	}
	if f.limit != nil {
		size = int(min(int64(size), f.limit.size-f.extent))
	}
	if f.extent == 0 {
		return size, nil
	}
	free, total := diskSpace(f.file)
	return size, f.spareDisk(uint64(size), free, total)
}

// spareDisk says why the trace must not grow by size on a disk with those bytes. If they are not known, it may.
// The program is always left a twentieth of the disk or 64 MiB, whichever is less.
//
//go:norace
func (f *File) spareDisk(size, free, total uint64) error {
	switch {
	case total == 0:
	case free < size+min(total/20, 64<<20):
		return errCrowded
	case f.limits.SpareDisk && uint64(max(f.extent-f.allowance, 0)) > free:
		return limitError{"the trace is larger than the room that is left on its disk"}
	}
	return nil
}

// The states of a File.
const (
	recording = iota
	stopping  // f.mutex is held until it has stopped
	stopped
)

// stop ends the recording because of err. f.mutex is held.
//
// What the trace then holds must be a consistent cut, so a record may be left out only once no later one can be
// written. Streams that have room do not look at f.state, but each compares the epoch for every record. So the state
// changes, then the epoch, and only then is any record left out. Whoever follows from that sees the new epoch.
//
//go:norace
func (f *File) stop(err error) {
	race.Disable()
	defer race.Enable()
	reason := uint32(wire.StoppedByFault)
	if errors.As(err, new(limitError)) {
		reason = wire.StoppedAtLimit
	}
	publishUint32(f.preamble[wire.AtStopped:], reason)
	f.state.Store(stopping)
	if f.epoch != nil {
		f.epoch.Add(1)
	}
	f.state.Store(stopped)
	f.onError(err)
}
