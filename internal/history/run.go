package history

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Run is the traces of some processes, as they stood when it was opened.
type Run struct {
	Path       string
	Processes  []*Process   // sorted by program
	Goroutines []*Goroutine // of all processes, by Index
	Damage     []string     // what is missing from the run, a line for each trace

	unscanned bool
}

// A Process is one trace.
type Process struct {
	ID         string // its program's name, with a count from the second of that name on
	Trace      *trace.File
	Goroutines []*Goroutine
	Quit       *int // the status that the program chose to end with, if it got that far

	numbered     Table[*Goroutine]
	objects      Table[objectRecord]
	declarations []declaration
	sites        []*trace.Site
	listedSites  []*trace.Site               // see [Process.Sites]
	calls        map[*trace.Site]*trace.Site // see callOf
	qualified    map[qualifiedName]string
	testRuns     map[string]uint32 // how often each test ran
	network      network
	pipes        map[uint64]*Pipe
	backlogs     map[uint64]*backlog // by object, if epochs were dropped

	hasLibraries bool
	liveVectors  bool // it has Vector notes
	namesWriters bool // see namesWriter
}

// Open reads the run folder or the single trace at path. It fails if no trace
// there can be read. Whatever else is unreadable is listed in Damage.
func Open(path string) (*Run, error) { return scanned(OpenUnscanned(path)) }

// OpenUnscanned is Open for a caller that may need no more than each process's ID and Trace. For all else it must call [Run.Scan].
func OpenUnscanned(path string) (*Run, error) {
	paths, err := tracePaths(path)
	if err != nil {
		return nil, err
	}
	return openTraces(path, paths)
}

// OpenTraces is Open for only some of the traces of the run at path. There must be at least one.
func OpenTraces(path string, paths []string) (*Run, error) { return scanned(openTraces(path, paths)) }

func scanned(run *Run, err error) (*Run, error) {
	if err != nil {
		return nil, err
	}
	if err := run.Scan(); err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

func openTraces(path string, paths []string) (*Run, error) {
	run := &Run{Path: path, unscanned: true}
	var firstFailure error
	for _, path := range paths {
		file, err := trace.Open(path)
		if err != nil {
			firstFailure = cmp.Or(firstFailure, err)
			run.Damage = append(run.Damage, err.Error())
			continue
		}
		if file.Damage != "" {
			run.Damage = append(run.Damage, path+": "+file.Damage)
		}
		run.Processes = append(run.Processes, &Process{Trace: file})
	}
	if len(run.Processes) == 0 {
		return nil, firstFailure
	}
	run.Damage = append(run.Damage, uncollected(path)...)
	NameProcesses(run.Processes)
	return run, nil
}

// Scan reads every record to find the run's goroutines and objects, unless that has been done. After an error the run is of no use.
func (r *Run) Scan() error {
	if !r.unscanned {
		return nil
	}
	r.unscanned = false
	for _, p := range r.Processes {
		if err := p.scan(); err != nil {
			return err
		}
		for _, g := range p.Goroutines {
			g.Index = len(r.Goroutines)
			r.Goroutines = append(r.Goroutines, g)
		}
	}
	r.join()
	return nil
}

func tracePaths(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return []string{path}, nil
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s: neither a run folder nor a trace", path)
	}
	paths, err := trace.List(path)
	if err != nil || len(paths) > 0 {
		return paths, err
	}
	entries, _ := os.ReadDir(path) // only for a hint
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if paths, _ := trace.List(inner); len(paths) > 0 {
			return nil, fmt.Errorf("%s: no trace in this folder; name one of the runs within it, such as %s", path, inner)
		}
	}
	return nil, fmt.Errorf("%s: no trace in this folder; a program built by ddgen writes one when it runs", path)
}

// Close releases the run's files.
func (r *Run) Close() error {
	var err error
	for _, p := range r.Processes {
		err = errors.Join(err, p.Trace.Close())
	}
	return err
}

// NameProcesses sorts processes and gives them ids. Among equals the folder
// comes before the time, since the tests of like-named packages start in any order.
func NameProcesses(processes []*Process) {
	slices.SortStableFunc(processes, func(a, b *Process) int {
		x, y := &a.Trace.Header, &b.Trace.Header
		return cmp.Or(cmp.Compare(a.Program(), b.Program()), cmp.Compare(x.Dir, y.Dir), x.Started.Compare(y.Started))
	})
	equals := map[string]int{}
	for _, p := range processes {
		equals[p.Program()]++
		p.ID = ids.Numbered(strings.ReplaceAll(ids.Escape(p.Program()), "%2E", "."), equals[p.Program()])
	}
}

// Program returns the name of the process's executable, without its folder.
func (p *Process) Program() string {
	name := ""
	if args := p.Trace.Header.Args; len(args) > 0 {
		name = args[0][strings.LastIndexAny(args[0], `/\`)+1:] // the trace may come from another system
	}
	return cmp.Or(strings.TrimSuffix(name, ".exe"), "program")
}

// noSite stands for the site of whatever has none.
var noSite = new(trace.Site)

// site returns the one pointer that stands for a site of p. It is never nil.
func (p *Process) site(number uint32) *trace.Site {
	if int64(number) < int64(len(p.sites)) {
		return p.sites[number]
	}
	return noSite
}

func (p *Process) readSites() {
	p.sites = []*trace.Site{noSite}
	for {
		site := p.Trace.Site(uint32(len(p.sites)))
		if site == *noSite {
			return
		}
		p.sites = append(p.sites, &site)
	}
}

// Sites returns the sites that the process reached, other than those that only incidental notes have.
func (p *Process) Sites() []*trace.Site { return p.listedSites }

// ReachedRewritten reports whether the process reached an instrumented operation in a package that chosen accepts.
// A site that was read from a stack does not count, since that can be in any code.
func (p *Process) ReachedRewritten(chosen func(importPath string) bool) bool {
	return slices.ContainsFunc(p.Sites(), func(site *trace.Site) bool {
		at := site.Actual()
		return (at.Column != 0 || at.Source != "" || at.Name != "") && chosen(at.Package)
	})
}

// Locate returns the path of a package's file as the trace spells it, or name if no site in that file was reached.
func (p *Process) Locate(importPath, name string) string {
	for _, site := range p.sites[1:] {
		if site.Package == importPath && path.Base(site.File) == name {
			return site.File
		}
	}
	return name
}

// Position returns file:line, or "" for the site of something that has none.
func Position(site *trace.Site) string {
	if site.File == "" {
		return ""
	}
	return site.File + ":" + strconv.Itoa(site.Line)
}

// uncollected returns what could not be fetched, if the run at path was collected from several machines.
func uncollected(path string) []string {
	name := filepath.Join(path, wire.MissingFile)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return []string{err.Error()}
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
