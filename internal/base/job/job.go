// Package job is what the ddgen command asks of a recorded program, and what the program answers.
//
// The command puts a [Job] into the program's environment as [Variable]. The program's runtime removes
// that before any of the program's own code runs, so the job is neither visible to the program nor
// inherited by its children. The runtime answers with a [Result], in the file that the job names.
// Bulky payloads, such as a route or an index, are files in formats of their own, which the job names too.
//
// [Settings] are the other way in. They are variables that users may set by hand, and children inherit them.
//
// A stored run holds its binary, so later versions of the command must be able to talk to this one.
// The places of the fields of Job and Result are part of the encoding: add fields last, and remove none.
package job

import (
	"cmp"
	"strconv"
	"time"

	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// Variable is the variable of the environment that holds a job.
const Variable = "DDGEN_JOB"

// SeedVariable holds [Replay.Seed] too, for Go's runtime, which needs it before any package is initialised.
const SeedVariable = "DDGEN_JOB_SEED"

// FailureStatus is the exit status of a program that could not do its job.
const FailureStatus = 125

// A Job is all that the command asks of one process. The zero Job asks it to record as its settings say.
type Job struct {
	// Out and KeepProgram override those [Settings], and so hold for the process's descendants too.
	Out         string
	KeepProgram *bool

	// ResultFile is where the process writes the [Result] of a replay or of the probe.
	ResultFile string

	Replay Replay
	Search Search
	Values Values
	// Console is the socket of the console that started the process, which
	// stays at its beginning, and ends when that console is gone.
	Console string
	// Probe asks for a [Dump] whenever the process seems to be at rest. The process
	// writes one only while ResultFile does not exist, so the reader sets the pace.
	Probe bool
}

// A Replay makes the process follow a recording, unless Trace is empty.
type Replay struct {
	Trace    string
	Timeout  time.Duration // how long a stall may last; 0 derives that from the recording
	RealTime bool          // sleeps and timers take as long as they did
	Route    string        // the file of a route to follow, in place of every event
	Index    string        // the file to which to write an index
	Avoid    []string      // what earlier attempts to write the index died of reading
	Edited   bool          // the program is another build, which may log more or less
	// Unfollowed has the import paths of libraries whose locks, atomic variables, maps, pools and onces are left to themselves.
	Unfollowed []string
	// Hermetic has the recording answer all that the program asks of the system, and compares what it puts out.
	// Of that only its prints are real. The trace must be closed; see [trace.File.Unclosed].
	Hermetic bool
	Seed     string // the [trace.Header.Seed], for a Hermetic replay
}

// IsWhole reports whether the replay is to have each of its recording's events, and no other, with no stop for an index.
func (r Replay) IsWhole() bool {
	return r.Route == "" && r.Index == "" && !r.Edited && len(r.Unfollowed) == 0
}

// A Search puts the process under a scheduler, unless Dir is empty.
type Search struct {
	Dir string // has the schedule to run and gets the journal, as package schedule names them
	// Programs, if not empty, is the folder that has the run's copy of the program, which many schedules share.
	Programs string
}

// Values makes a replaying process append the values of variables and messages to File, unless that is empty.
type Values struct {
	File    string
	Request valuefile.Request // which values to write at every operation
	Plan    string            // if not empty, a file of [valuefile.Cut.Append]: the cuts at which to write them instead
}

// Environ returns the entries of the environment that hand the job to a process.
// A job that only overrides settings has no [Variable], so any program may be started with it.
func (j Job) Environ() []string {
	entries := j.Overrides()
	j.Out, j.KeepProgram = "", nil
	if data := wire.AppendMessage(nil, &j); len(data) > 0 {
		entries = append(entries, Variable+"="+strconv.QuoteToASCII(string(data)))
	}
	if j.Replay.Seed != "" {
		entries = append(entries, SeedVariable+"="+j.Replay.Seed)
	}
	return entries
}

// Overrides returns those of [Job.Environ] that are settings.
func (j Job) Overrides() (entries []string) {
	if j.Out != "" {
		entries = append(entries, OutVariable+"="+j.Out)
	}
	switch {
	case j.KeepProgram == nil:
	case *j.KeepProgram:
		entries = append(entries, keepProgramVariable+"=1")
	default:
		entries = append(entries, keepProgramVariable+"=0")
	}
	return entries
}

// Parse reads the value of [Variable]. An empty text is the zero Job.
func Parse(text string) (j Job, err error) {
	data, err := strconv.Unquote(cmp.Or(text, `""`))
	if err == nil {
		err = wire.ParseMessage([]byte(data), &j)
	}
	return j, err
}
