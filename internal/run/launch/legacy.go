package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
)

// A stored run holds its binary, and the binaries of ddgen's first release know nothing of package job. They
// take a variable for each part of a job, and write their result in another form. This file speaks that dialect.

// legacyMark is in every binary that speaks it.
const legacyMark = "DDGEN_REPLAY_VERDICT"

// ErrNoRuntime is the error of [IsLegacy] for a file that ddgen has not built.
var ErrNoRuntime = errors.New("the program does not have ddgen's runtime")

// scanBlock is how much of a binary is in memory at a time.
const scanBlock = 64 << 10

// IsLegacy reports whether a binary has the runtime of the first release.
func IsLegacy(binary string) (bool, error) {
	file, err := os.Open(binary)
	if err != nil {
		return false, err
	}
	defer file.Close()
	legacy, block := false, make([]byte, scanBlock+len(legacyMark)) // blocks overlap, so that no mark is cut in two
	for offset := int64(0); err == nil; offset += scanBlock {
		var n int
		n, err = file.ReadAt(block, offset)
		if bytes.Contains(block[:n], []byte(job.Variable)) {
			return false, nil
		}
		legacy = legacy || bytes.Contains(block[:n], []byte(legacyMark))
	}
	switch {
	case !errors.Is(err, io.EOF):
		return false, err
	case !legacy:
		return false, ErrNoRuntime
	}
	return true, nil
}

// legacyEnviron is [job.Job.Environ] in the dialect. It leaves out the probe, which watches only programs that were just built.
func legacyEnviron(j job.Job) []string {
	entries := j.Overrides()
	set := func(asked bool, name, value string) {
		if asked {
			entries = append(entries, name+"="+value)
		}
	}
	replay, values := j.Replay, j.Values
	set(replay.Trace != "", "DDGEN_REPLAY", replay.Trace)
	set(replay.Trace != "", legacyMark, j.ResultFile)
	set(replay.Trace != "", "DDGEN_REPLAY_TIMEOUT", replay.Timeout.String())
	set(replay.RealTime, "DDGEN_REPLAY_REAL_TIME", "1")
	set(replay.Route != "", "DDGEN_ROUTE", replay.Route)
	set(replay.Index != "", "DDGEN_INDEX", replay.Index)
	set(replay.Index != "", "DDGEN_INDEX_AVOID", strings.Join(replay.Avoid, "\n"))
	set(values.File != "" && values.Plan == "", "DDGEN_READOUT", values.Request.String())
	set(values.File != "" && values.Plan == "", "DDGEN_READOUT_FILE", values.File)
	set(values.Plan != "", "DDGEN_RECALL_PLAN", values.Plan)
	set(values.Plan != "", "DDGEN_RECALL_RESULTS", values.File)
	set(j.Search.Dir != "", "DDGEN_SCHEDULE", j.Search.Dir)
	set(j.Console != "", "DDGEN_CONSOLE", j.Console)
	return entries
}

// parseLegacyResult reads a line for the outcome, and one for each place.
func parseLegacyResult(text string) (r job.Result, err error) {
	first, places, _ := strings.Cut(text, "\n")
	if _, err := fmt.Sscanf(first, "%s %q", &r.Outcome, &r.Why); err != nil {
		return r, fmt.Errorf("malformed verdict %q: %w", first, err)
	}
	for line := range strings.Lines(places) {
		var p job.Place
		if _, err := fmt.Sscanf(line, "%d %d %s %d %q %d %q\n", &p.Goroutine, &p.Seq, &p.State, &p.Kind, &p.Site, &p.Done, &p.Stack); err != nil {
			return r, fmt.Errorf("malformed verdict %q: %w", line, err)
		}
		r.Places = append(r.Places, p)
	}
	return r, nil
}
