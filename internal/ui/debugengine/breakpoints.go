package debugengine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/history/stepping"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Breakpoint is one that has been set.
type Breakpoint struct {
	Number int
	Label  string // the front end's
	Hits   int
	Behind bool // it is on a cut that the session had passed when it was set
}

// A breakpoint has one of an event, a predicate and a cut.
type breakpoint struct {
	Breakpoint

	event    *protocol.Breakpoint
	onSelect bool // its line is that of a select

	predicate *predicate.Predicate
	unseen    []string // its names that the live process has yet to show
	doubt     string   // why it was first unknown in the live process
	held      bool     // when it was last evaluated in the live process

	cut      *CutName
	lastSeen map[uint64]uint64 // where that lay when the live process's trace was last read; see byNumber
	settled  bool              // the live process has run past it
}

func (b *breakpoint) awaitsCut() bool { return b.cut != nil && !b.settled }

// Breakpoints returns those that are set, by number.
func (s *Session) Breakpoints() (list []Breakpoint) {
	for _, b := range s.breakpoints {
		list = append(list, b.Breakpoint)
	}
	return list
}

// DeleteBreakpoints removes those that have one of the numbers.
func (s *Session) DeleteBreakpoints(numbers ...int) {
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(b *breakpoint) bool { return slices.Contains(numbers, b.Number) })
}

// add numbers and sets a breakpoint, unless checking it has failed.
func (s *Session) add(b *breakpoint, label string, failure error) (Breakpoint, error) {
	if failure != nil {
		return Breakpoint{}, failure
	}
	s.numbered++
	b.Number, b.Label = s.numbered, label
	if b.event != nil {
		b.event.Number = b.Number
	}
	s.breakpoints = append(s.breakpoints, b)
	return b.Breakpoint, nil
}

// BreakAtCut sets a breakpoint on a cut, which a live program need not have come to yet.
func (s *Session) BreakAtCut(label string, name CutName) (Breakpoint, error) {
	b := &breakpoint{cut: &name}
	err := s.withRecording(func(r *recording) error {
		cut, _, err := s.resolveCut(r, name)
		if err != nil && s.live != nil {
			s.note("the run has no such cut yet: %v", err)
			return nil
		}
		b.settled = err == nil && !slices.Equal(cut, r.End())
		b.Behind = b.settled && r.at.Includes(cut)
		return err
	})
	if errors.Is(err, stepping.ErrEmpty) {
		err = nil
	}
	return s.add(b, label, err)
}

// BreakAtEvent sets a breakpoint on the events that agree with a pattern, once it has checked that against the program's
// code. In place of the pattern's Channels it takes the names of channels or locks, the positions of their makes, or their ids.
func (s *Session) BreakAtEvent(ctx context.Context, label string, pattern protocol.Breakpoint, objects ...string) (Breakpoint, error) {
	if pattern.Process != "" && s.group == nil {
		return Breakpoint{}, errNotAttached
	} else if err := s.checkProcess(pattern.Process); err != nil {
		return Breakpoint{}, err
	}
	sites, err := s.loadSites(ctx)
	if err != nil {
		return Breakpoint{}, err
	}
	for _, name := range objects {
		channel, err := s.channelPattern(name, sites)
		if err != nil {
			return Breakpoint{}, err
		}
		pattern.Channels = append(pattern.Channels, channel)
	}
	b := &breakpoint{event: &pattern}
	if pattern.Line != 0 {
		b.onSelect, err = s.placeLine(&pattern, sites)
	} else if pattern.Function != "" {
		err = checkFunction(pattern.Function, slices.Contains(pattern.Kinds, trace.Mark), sites)
	}
	return s.add(b, label, err)
}

// Sites are the places in a program's code that have events.
type Sites []protocol.Site

// Names returns those of the sites that are wanted, sorted. A library has none here but those of its functions.
func (sites Sites) Names(wanted func(protocol.Site) bool) (names []string) {
	for _, site := range sites {
		if wanted(site) && (!site.Library || site.Function) && site.Name != "" && site.Name[0] != '!' {
			names = append(names, site.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// KnownSites returns the program's sites, or none if it would take a replay to learn them.
func (s *Session) KnownSites() Sites {
	if s.Ready() {
		_, _ = s.loadSites(context.Background()) // setting a breakpoint meets any failure again
	}
	return s.sites
}

func (s *Session) loadSites(ctx context.Context) (Sites, error) {
	if s.sites != nil {
		return s.sites, nil
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListSites})
	s.sites = reply.Sites
	return s.sites, err
}

// checkProcess refuses a name that no attached process has.
func (s *Session) checkProcess(name string) error {
	if name == "" || s.group == nil || slices.Contains(s.group.Names(), name) {
		return nil
	}
	return fmt.Errorf("no process %s is attached; %s", display.Clip(name, 60), filter.Suggest(name, s.group.Names()))
}

// channelPattern checks a name against the program's code, since its channel may not have been made yet.
func (s *Session) channelPattern(name string, sites Sites) (protocol.Channel, error) {
	if file, line, ok := ParsePosition(name); ok {
		if !slices.ContainsFunc(sites, func(site protocol.Site) bool {
			return site.Makes && !site.Library && site.File == file && site.Line == line
		}) {
			return protocol.Channel{}, fmt.Errorf("no channel is made at %s", name)
		}
		return protocol.Channel{File: file, Line: line}, nil
	}
	if isID(name) {
		return protocol.Channel{ID: name}, s.checkID(name)
	}
	process, local := path.Split(name)
	if err := s.checkProcess(strings.TrimSuffix(process, "/")); err != nil {
		return protocol.Channel{}, err
	}
	named := func(known string) bool { return protocol.Abbreviates(local, known) }
	if slices.ContainsFunc(sites.Names(func(site protocol.Site) bool { return site.Makes }), named) {
		return protocol.Channel{Name: name}, nil
	}
	operands := sites.Names(func(site protocol.Site) bool { return !site.Function })
	if slices.ContainsFunc(operands, named) {
		return protocol.Channel{Operand: name}, nil
	}
	_, unqualified, _ := strings.Cut(local, ".")
	if unqualified != "" && slices.ContainsFunc(sites, func(site protocol.Site) bool { return site.Library && protocol.Abbreviates(unqualified, site.Name) }) {
		return protocol.Channel{Name: name, Operand: name}, nil
	}
	return protocol.Channel{}, fmt.Errorf("the program's code has no channel or lock %s; %s", display.Clip(name, 60), filter.Suggest(name, operands))
}

// checkID refuses an id that a recording does not have. A live program may yet make the channel.
func (s *Session) checkID(id string) error {
	if s.past == nil || s.live != nil {
		return nil
	}
	for o := range s.past.process.Objects() {
		if s.past.process.Local(o.ID()) == id {
			return nil
		}
	}
	return fmt.Errorf("the recording has no channel with the id %s", id)
}

func checkFunction(name string, isMark bool, sites Sites) error {
	known := sites.Names(func(site protocol.Site) bool { return isMark && site.Mark || !isMark && site.Function })
	switch {
	case slices.ContainsFunc(known, func(known string) bool { return protocol.Abbreviates(name, known) || protocol.Abbreviates(known, name) }):
		return nil
	case isMark:
		return fmt.Errorf("the program has no //ddgen:mark %s", name)
	}
	return fmt.Errorf("the calls of %s are not recorded; build the program with --calls %s", name, name)
}

// placeLine finds out whether a breakpoint's line has an event of the user's, calls a library, or is in one.
func (s *Session) placeLine(b *protocol.Breakpoint, sites Sites) (isSelect bool, err error) {
	var own, libraries Sites
	for _, site := range sites {
		if site.Library {
			libraries = append(libraries, site)
		} else {
			own = append(own, site)
		}
	}
	inFile := func(site protocol.Site) bool { return site.File == b.File }
	isOwnFile := slices.ContainsFunc(own, inFile)
	if !isOwnFile && slices.ContainsFunc(libraries, inFile) {
		b.Library = true
		return checkLine(b.File, b.Line, libraries)
	}
	isSelect, err = checkLine(b.File, b.Line, own)
	if err == nil || !isOwnFile {
		return isSelect, err
	}
	// Nothing in a program lists its calls. A recording shows those that have led to events.
	b.Calls = true
	if s.live != nil {
		s.note("%s:%d has no event of its own, so the breakpoint applies only if it calls a library that has one", b.File, b.Line)
		return false, nil
	}
	if s.past == nil || len(s.past.eventsOf(b)) == 0 {
		return false, err
	}
	return false, nil
}

func checkLine(file string, line int, sites Sites) (isSelect bool, err error) {
	var files []string
	nearest := 0
	distance := func(other int) int { return max(other-line, line-other) }
	for _, site := range sites {
		if site.File != file {
			files = append(files, site.File)
			continue
		}
		isSelect = isSelect || site.Line == line && site.Select
		if nearest == 0 || site.Line != 0 && distance(site.Line) < distance(nearest) {
			nearest = site.Line
		}
	}
	slices.Sort(files)
	switch nearest {
	case line:
		return isSelect, nil
	case 0:
		return false, fmt.Errorf("no file %s has an event; %s", file, filter.Suggest(file, slices.Compact(files)))
	}
	return false, fmt.Errorf("%s:%d has no event, so only Delve can stop there; the nearest line with one is %d", file, line, nearest)
}
