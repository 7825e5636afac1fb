// Package findings explains what went wrong in a run: its deadlocks, leaks,
// panics and failures, and the near misses of a run that passed.
//
//	report, err := findings.Of(run, findings.Options{})
//	err = report.WriteText(os.Stderr, findings.Style{Replay: "ddgen replay " + name})
//
// A false finding is worse than a missed one. A goroutine counts as stuck only
// if nothing that was still going on can reach what it waits for, and what
// stays in doubt goes into a finding's Doubts or the report's Notes.
//
// [Of] walks the run once, and gives each event to three gatherers: waits.go for what goroutines waited for at the end,
// suspects.go for what may have led to a failure, and nearmisses.go for warnings. liveness.go then says who could
// still go on, and waitgraph.go whom the others wait for. Each report function turns some of that into a draft,
// and adds it to the [Report]. libraries.go has the rules for the goroutines and objects of libraries.
package findings

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Kind says what sort of finding or warning something is.
type Kind string

// The kinds of finding.
const (
	Deadlock Kind = "deadlock"
	Leak     Kind = "leak"
	Panic    Kind = "panic"
	Exit     Kind = "exit" // a failed test, or an exit status other than 0
)

// The kinds of warning.
const (
	SendClose  Kind = "send-close"
	LockOrder  Kind = "lock-order"
	NestedRead Kind = "nested-read-lock"
)

var warningKinds = []Kind{SendClose, LockOrder, NestedRead}

// maxPositions is how many lines a finding may blame.
const maxPositions = 8

// A Finding is one thing that went wrong, or nearly did. It is plain data, and outlives its run.
type Finding struct {
	Kind      Kind     `json:"kind"`
	Positions []string `json:"positions"` // the lines that it blames, the most guilty first
	Run       string   `json:"run"`
	// Fingerprint is the same for the same bug in another run, also after lines have moved.
	Fingerprint string   `json:"fingerprint"`
	Title       string   `json:"title"`
	Process     string   `json:"process"`
	Tests       []string `json:"tests,omitempty"`
	Parties     []Party  `json:"parties"`
	Doubts      []string `json:"doubts,omitempty"`
	// Remarks are for the caller to add. Each is printed as a line before the replay command.
	Remarks []string `json:"remarks,omitempty"`

	addsNothing bool // it tells no more than the program's own output
}

// A Party is a goroutine with a part in a finding, or several that are alike.
type Party struct {
	Func      string   `json:"func"`
	Goroutine string   `json:"goroutine,omitempty"` // the first one's id
	Count     int      `json:"count"`
	Pos       string   `json:"pos,omitempty"`
	Source    string   `json:"source,omitempty"`
	Facts     []string `json:"facts"`
	// Library is the line at which the operation stands, if that is in a library. Pos is then the user's call.
	Library string `json:"library,omitempty"`
	// Callers has the chains of calls that led to Pos, each from the nearest outwards, if that is in a helper which several places call.
	Callers [][]string `json:"callers,omitempty"`

	shortPos string
	guessed  bool // it is one of the last steps before a failure, and no more is known
}

// A Report is all that was found in a run.
type Report struct {
	Findings []Finding // never nil; no two of a process have one fingerprint
	Warnings []Finding // never nil
	Notes    []string  // what could not be decided

	partial []string // the processes that were not searched for leaks
}

// Options say what to look for.
type Options struct {
	// SkipWarnings leaves out near misses. A run that passed and left nobody waiting is then not walked at all.
	SkipWarnings bool
	// Walk and Observe let a caller that needs every event share the first walk, which then always takes place.
	Walk    *history.Walk
	Observe func(*history.Event)
	// Waits, if not nil, is given the wait-for graph of the stuck goroutines, piece by piece.
	Waits func(Wait)
}

// Of analyses run, in time that is linear in its events.
func Of(run *history.Run, options Options) (*Report, error) {
	a := newAnalysis(run, options)
	if err := a.gather(); err != nil {
		return nil, err
	}
	judged := slices.DeleteFunc(slices.Clone(a.processes), (*process).failsOnPurpose)
	for _, p := range judged {
		p.findLiveness()
	}
	a.reportCrossProcess(options.Waits) // first, since it may explain a timeout
	for _, p := range a.processes {
		if !slices.Contains(judged, p) {
			p.note("this child process failed, which is no finding since its parent passed")
			continue
		}
		p.reportCrash()
		p.reportStuck()
		p.reportFailures()
		p.emitWaits(options.Waits)
	}
	if err := a.reportNearMisses(); err != nil {
		return nil, err
	}
	return a.report, nil
}

// Has reports whether there is a finding of that kind.
func (r *Report) Has(kind Kind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

// Leaks returns the findings of goroutines that are blocked for good. If there are none, it
// fails unless all processes could be searched, since there may then be some all the same.
func (r *Report) Leaks() ([]Finding, error) {
	leaks := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != Leak && f.Kind != Deadlock })
	if len(leaks) == 0 && len(r.partial) > 0 {
		return nil, fmt.Errorf("part of the trace of %s is missing", display.Clean(r.partial[0]))
	}
	return leaks, nil
}

// An analysis is the work on one run.
type analysis struct {
	run       *history.Run
	walk      *history.Walk
	observe   func(*history.Event)
	names     *display.Names
	report    *Report
	processes []*process
	processOf map[*history.Process]*process
	infos     []goroutineInfo // by Goroutine.Index
	requests  *requests       // nil if no deadlock can pass through a connection
}

// A goroutineInfo is what the analysis knows of a goroutine.
type goroutineInfo struct {
	test        *history.Goroutine // the test that it works for, or nil
	liveness    liveness
	mayHold     objectSet
	loops       bool               // it had been before where it was at the end
	subtest     *history.Goroutine // the latest goroutine that it started, which is what a Join waits for
	choice      history.Ref        // the case that its latest select took
	panicked    *panickedOp        // its latest operation that panicked
	holds       []hold             // the locks that it held at the end
	acrossCycle bool               // it is in a deadlock through a connection
	library     *libraryInfo       // nil unless a library started it
}

func newAnalysis(run *history.Run, options Options) *analysis {
	a := &analysis{
		run: run, walk: cmp.Or(options.Walk, run.Walk(history.Options{})), observe: options.Observe, names: display.NewNames(run),
		report: &Report{Findings: []Finding{}, Warnings: []Finding{}}, infos: make([]goroutineInfo, len(run.Goroutines)),
		processOf: map[*history.Process]*process{}, requests: newRequests(run),
	}
	for _, p := range run.Processes {
		a.processOf[p] = newProcess(a, p, options)
		a.processes = append(a.processes, a.processOf[p])
	}
	return a
}

func (a *analysis) info(g *history.Goroutine) *goroutineInfo { return &a.infos[g.Index] }

// gather walks the run, if anything in it needs explaining.
func (a *analysis) gather() error {
	if a.observe == nil && !slices.ContainsFunc(a.processes, (*process).needsWalk) {
		return nil
	}
	if err := a.findLoans(); err != nil {
		return err
	}
	p := a.processes[0]
	for e, err := range a.walk.Events() {
		if err != nil {
			return err
		}
		if p.Process != e.Goroutine.Process {
			p = a.processOf[e.Goroutine.Process]
		}
		if a.requests != nil {
			a.requests.observe(e)
		}
		p.observe(e)
		if a.observe != nil {
			a.observe(e)
		}
	}
	return nil
}

// A draft is a finding in the making.
type draft struct {
	Finding
	*process
	ownLines int // how many of the Positions are of the user's operations and calls; they come first
}

func (p *process) draft(kind Kind, title string, identity ...string) *draft {
	identity = slices.Compact(slices.Sorted(slices.Values(identity)))
	sum := sha256.Sum256([]byte(string(kind) + "\n" + strings.Join(identity, "\n")))
	return &draft{process: p, Finding: Finding{
		Kind: kind, Title: title, Run: p.run.Path, Process: p.ID, Fingerprint: hex.EncodeToString(sum[:8]),
		Positions: []string{}, Parties: []Party{},
	}}
}

// Identify names a site in a way that holds from build to build. One in a library is told apart by the user's call that is under way.
func Identify(site *trace.Site) string {
	name := func(s *trace.Site) string { return s.Package + " " + s.Function + " " + strconv.Itoa(s.Ordinal) }
	if site.Inner == nil {
		return name(site)
	}
	return name(site) + " " + name(site.Inner)
}

// blame adds the lines of sites, as far as there is room. Those with none of the user's code on the stack come last.
func (d *draft) blame(sites ...*trace.Site) {
	for _, site := range sites {
		position := history.Position(site)
		switch at := slices.Index(d.Positions, position); {
		case position == "", at >= 0 && at < d.ownLines:
		case site.HasUserFrame():
			d.Positions = slices.DeleteFunc(d.Positions, func(other string) bool { return other == position })
			d.Positions = slices.Insert(d.Positions, d.ownLines, position)
			d.ownLines = min(d.ownLines+1, maxPositions)
		case at < 0:
			d.Positions = append(d.Positions, position)
		}
		d.Positions = d.Positions[:min(len(d.Positions), maxPositions)]
	}
}

// party adds g at a site, and blames that line. The result is valid until the next party is added.
func (d *draft) party(g *history.Goroutine, site *trace.Site, facts ...string) *Party {
	d.blame(site)
	return d.blamelessParty(g, site, facts...)
}

func (d *draft) blamelessParty(g *history.Goroutine, site *trace.Site, facts ...string) *Party {
	party := Party{Count: 1, Pos: history.Position(site), Source: site.Source, Facts: []string{}, shortPos: d.at(site)}
	if site.Inner != nil {
		owner := d.process
		if g != nil {
			owner = d.processOf[g.Process]
		}
		party.Source, party.Library = owner.sources.files.Line(site), history.Position(site.Inner)
	}
	for _, fact := range facts {
		party.addFact(fact)
	}
	if g != nil {
		party.Func, party.Goroutine = d.who(g), g.ID()
	}
	d.Parties = append(d.Parties, party)
	return &d.Parties[len(d.Parties)-1]
}

// partyTo adds the party that had an event.
func (d *draft) partyTo(event history.Ref, facts ...string) *Party {
	party := d.party(event.Goroutine, event.Site, facts...)
	party.Func = d.whoDid(event)
	return party
}

func (p *Party) addFact(fact string) {
	if folder, _ := filepath.Split(p.shortPos); folder != "" { // the files beside its own need no path
		fact = strings.ReplaceAll(fact, " "+folder, " ")
	}
	p.Facts = append(p.Facts, fact)
}

// blameTest adds the test that g works for, if there is one.
func (d *draft) blameTest(g *history.Goroutine) {
	if test := d.info(g).test; test != nil && (len(d.Tests) == 0 || d.Tests[len(d.Tests)-1] != test.Function()) {
		d.Tests = append(d.Tests, test.Function())
	}
}

func (d *draft) addTo(list *[]Finding) {
	slices.Sort(d.Tests)
	d.Tests = slices.Compact(d.Tests)
	if key := d.Fingerprint; !d.reported[key] {
		d.reported[key], *list = true, append(*list, d.Finding)
	}
}

func (p *process) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(p.processes) > 1 {
		text = p.ID + ": " + text
	}
	p.report.Notes = append(p.report.Notes, text)
}

func (a *analysis) at(site *trace.Site) string { return a.names.Position(site) }

// who names a goroutine as it is at the end of the trace.
func (a *analysis) who(g *history.Goroutine) string {
	return a.whoDid(history.Ref{Goroutine: g, Seq: g.Events})
}

// whoDid names the goroutine of an event, or its handler there. A test's name is never cut short.
func (a *analysis) whoDid(event history.Ref) string {
	if g := event.Goroutine; g.Origin == history.Test {
		return display.Clean(g.Function())
	}
	return a.names.FunctionAt(event.Goroutine, event.Seq)
}
