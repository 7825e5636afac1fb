// Package redact takes the program's data out of an open run, before an export reads it.
//
// It lists what stays, and drops the rest. So a kind of record, a field of the header or a file
// beside the trace that is added later stays out of exports until somebody lists it here.
//
// What stays is the program's code and the shape of its run: names, positions and source
// lines, who did what after whom, times and durations, counts and sizes, and exit statuses.
package redact

import (
	"path"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// leftOut stands where a value was.
const leftOut = "(left out)"

// Note tells the reader of an export what it lacks.
const Note = "the program's values are left out: messages, variables, bytes, arguments and error texts; 'ddgen export --values' includes them"

// Run removes the data from run, for whatever reads it from now on. It cannot be replayed afterwards.
//
// It comes after opening because the ends of a connection are joined by their addresses and first bytes.
func Run(run *history.Run) {
	Facts(run)
	addresses := addresses{}
	for _, p := range run.Processes {
		p.Trace.Header = header(p)
		p.Trace.Redactor = &redactor{crash: crashReport(p.Trace.Crash())}
		// The values that replays have read are in files that are named after the trace. None has this name.
		p.Trace.Path += " without values" + wire.TraceSuffix
		for _, site := range p.Sites() {
			site.Source = source(site.File, site.Source)
		}
		for _, s := range p.Sockets() {
			s.Local, s.Remote = addresses.alias(s.Local), addresses.alias(s.Remote)
		}
	}
}

// Facts removes from run what no export holds, even with the program's data: its facts, such as
// environment variables, and its seed. All that stays is whether a replay needs --live.
func Facts(run *history.Run) {
	for _, p := range run.Processes {
		unclosed := p.Trace.Unclosed() != ""
		p.Trace.Facts, p.Trace.Header.Seed = nil, ""
		if unclosed {
			p.Trace.Facts = []trace.Fact{{Key: trace.UnclosedFact, Value: leftOut}}
		}
	}
}

// Applied reports whether [Run] has removed the run's data.
func Applied(run *history.Run) bool {
	return slices.ContainsFunc(run.Processes, func(p *history.Process) bool { return p.Trace.Redactor != nil })
}

// A redactor stands between one trace and its readers.
type redactor struct{ crash string }

func (r *redactor) Crash(string) string { return r.crash }

func header(p *history.Process) trace.Header {
	h := p.Trace.Header
	return trace.Header{
		Args: []string{p.Program()}, PID: h.PID, Started: h.Started, GoVersion: h.GoVersion, Platform: h.Platform, Race: h.Race,
		CheckpointEvery: h.CheckpointEvery, MaxSize: h.MaxSize,
		Narrowed: h.Narrowed, // findings depend on whether the whole program was seen

	}
}

// source returns the text of a line if that is in a source file. The commands of the console are in none.
func source(position, text string) string {
	if path.Ext(position) == "" {
		return ""
	}
	return text
}

// addresses numbers those of a run, so that an export still shows which connections lead to one place.
type addresses map[string]string

func (known addresses) alias(address string) string {
	if address == "" || address == "@" { // the end has no address
		return address
	}
	if known[address] == "" {
		known[address] = "address" + strconv.Itoa(len(known)+1)
	}
	return known[address]
}
