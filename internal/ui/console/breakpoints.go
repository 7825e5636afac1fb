package console

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/logging/trace"
)

// A breakpoint has an event, a predicate or a cut.
type breakpoint struct {
	number int
	text   string
	hits   int

	event   *protocol.Breakpoint
	selects bool // its line is that of a select

	predicate *predicate.Predicate
	unseen    []string // its names that the live process has yet to show
	doubt     string   // why it was first unknown in the live process
	held      bool     // when the live process was last looked at

	cut     string
	sighted course.Cut // where that lay when the live process's trace was last read
	settled bool       // the live process has run past it
}

func init() {
	register(breaking,
		&command{
			name: "break", arguments: "WHERE", summary: "set a breakpoint", run: (*Session).setBreakpoint, complete: (*Session).breakpointWords,
			details: `  break send|recv|close [CHANNEL…] [type TYPE] [if CONDITION]
  break on CHANNEL… [type TYPE] [if CONDITION]      a send or a receive
  break lock|unlock [LOCK…] [if CONDITION]
  break net-read|net-write|net-accept [if CONDITION]
  break FILE:LINE [if CONDITION]                    a line that has an event
  break call|return FUNCTION [if CONDITION]         in a program that was built with --calls
  break mark NAME [if CONDITION]                    a //ddgen:mark comment
  break in PROCESS …                                any of those, in one attached process only
  break when PREDICATE                              a global predicate; see 'ddgen find --help'
  break before|after …, break at CUT                see 'help goto'

A condition is a Go expression over the goroutine's variables and msg, the message:

  break recv jobs type *Job if msg.ID > 3 && retries == 0`,
		},
		&command{name: "breakpoints", summary: "list the breakpoints", run: (*Session).listBreakpoints},
		&command{name: "delete", aliases: []string{"clear"}, arguments: "NUMBER… | all", summary: "remove breakpoints", run: (*Session).deleteBreakpoints})
}

// objectKinds and nameKinds have the events that each word after break stands for.
var (
	objectKinds = map[string][]trace.Kind{
		"send": {trace.Send}, "recv": {trace.Recv}, "receive": {trace.Recv}, "close": {trace.Close}, "on": {trace.Send, trace.Recv},
		"lock": {trace.Lock, trace.RLock}, "unlock": {trace.Unlock, trace.RUnlock},
		"net-read": {trace.NetRead}, "net-write": {trace.NetWrite}, "net-accept": {trace.NetAccept},
	}
	nameKinds = map[string][]trace.Kind{"call": {trace.Call}, "return": {trace.Return}, "mark": {trace.Mark}}
)

func (s *Session) breakpointWords(before []string) []string {
	switch {
	case len(before) == 0:
		words := []string{"when", "before", "after", "at"}
		for _, site := range s.knownSites() {
			words = append(words, site.File+":")
		}
		return slices.Concat(words, slices.Collect(maps.Keys(objectKinds)), slices.Collect(maps.Keys(nameKinds)))
	case before[0] == "at" || sides[before[0]] != nil:
		return s.cutNames(before)
	case slices.Contains(before, "if"):
		return append(s.variableNames(nil), protocol.MessageName)
	}
	return siteNames(s.knownSites(), func(site protocol.Site) bool { return site.Function == (before[0] == "call" || before[0] == "return") })
}

func (s *Session) setBreakpoint(ctx context.Context, args string) (err error) {
	b := &breakpoint{number: s.numbered + 1, text: args}
	switch word, rest := cutWord(args); {
	case word == "" || rest == "" && (word == "when" || word == "at"):
		return errUsage
	case word == "when":
		err = s.parsePredicate(b, rest)
	case word == "at":
		err = s.parseCut(b, rest)
	case sides[word] != nil:
		err = s.parseCut(b, args)
	default:
		err = s.parseEvent(ctx, b, args)
	}
	if err != nil {
		return err
	}
	s.numbered, s.breakpoints = b.number, append(s.breakpoints, b)
	s.say("breakpoint %d is set", b.number)
	return nil
}

func (s *Session) parsePredicate(b *breakpoint, text string) (err error) {
	b.predicate, err = predicate.Parse(text)
	if err != nil {
		return err
	}
	if s.past != nil {
		_, err = s.bind(b.predicate, s.past.at)
		return err
	} else if b.predicate.Needs().Past {
		return errors.New("before and times need a recording; a live program has only its present state")
	}
	state, err := s.globalState()
	if err != nil {
		return err
	}
	b.unseen = slices.Clone(b.predicate.Needs().Variables)
	answer, err := b.look(state)
	b.held = answer.Verdict == predicate.Yes && err == nil
	if b.held {
		s.note("the predicate holds now; the breakpoint applies when it next comes to hold")
	}
	return err
}

// cutAtWord splits text around the first field that is word.
func cutAtWord(text, word string) (before, after string, found bool) {
	for rest := text; rest != ""; {
		field, next := cutWord(rest)
		if field == word {
			return strings.TrimSpace(text[:len(text)-len(rest)]), next, true
		}
		rest = next
	}
	return text, "", false
}

func (s *Session) parseEvent(ctx context.Context, b *breakpoint, args string) (err error) {
	event := &protocol.Breakpoint{Number: b.number}
	event.Process, args, err = s.cutProcess(args)
	if err != nil {
		return err
	}
	args, condition, conditional := cutAtWord(args, "if")
	b.event = event
	if conditional {
		event.Condition, err = parseExpr(condition)
		if err != nil {
			return err
		}
	}
	args, typeName, typed := cutAtWord(args, "type")
	word, rest := cutWord(args)
	event.Type, event.Kinds = typeName, objectKinds[word]
	if typed && (typeName == "" || !slices.Contains(event.Kinds, trace.Send) && !slices.Contains(event.Kinds, trace.Recv)) {
		return errors.New("type needs the name of one, and applies only to send, recv and on")
	}
	sites, err := s.sites(ctx)
	switch file, line, isPosition := parsePosition(word); {
	case err != nil:
		return err
	case event.Kinds != nil:
		for _, name := range strings.FieldsFunc(rest, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }) {
			channel, err := s.channelPattern(name, sites)
			if err != nil {
				return err
			}
			event.Channels = append(event.Channels, channel)
		}
		return nil
	case nameKinds[word] != nil && len(strings.Fields(rest)) == 1:
		event.Kinds, event.Function = nameKinds[word], strings.NewReplacer("(", "", "*", "", ")", "").Replace(rest)
		return checkFunction(event, sites)
	case isPosition && rest == "":
		event.File, event.Line = file, line
		b.selects, err = checkLine(file, line, sites)
		return err
	}
	return errUsage
}

func parsePosition(text string) (file string, line int, ok bool) {
	file, number, _ := strings.Cut(text, ".go:")
	line, err := strconv.Atoi(number)
	return filepath.Base(file + ".go"), line, err == nil && line > 0
}

func siteNames(sites []protocol.Site, wanted func(protocol.Site) bool) (names []string) {
	for _, site := range sites {
		if wanted(site) && site.Name != "" && site.Name[0] != '!' {
			names = append(names, site.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// channelPattern checks a name against the program's code, since its channel may not have been made yet.
func (s *Session) channelPattern(name string, sites []protocol.Site) (protocol.Channel, error) {
	if file, line, ok := parsePosition(name); ok {
		if !slices.ContainsFunc(sites, func(site protocol.Site) bool { return site.Makes && site.File == file && site.Line == line }) {
			return protocol.Channel{}, fmt.Errorf("no channel is made at %s", name)
		}
		return protocol.Channel{File: file, Line: line}, nil
	}
	if isID(name) {
		return protocol.Channel{ID: name}, s.checkID(name)
	}
	local := name[strings.LastIndexByte(name, '/')+1:] // without its process
	if err := s.checkProcess(strings.TrimSuffix(name, local)); err != nil {
		return protocol.Channel{}, err
	}
	named := func(known string) bool { return protocol.Abbreviates(local, known) }
	made := siteNames(sites, func(site protocol.Site) bool { return site.Makes })
	switch operands := siteNames(sites, func(site protocol.Site) bool { return !site.Function }); {
	case slices.ContainsFunc(made, named):
		return protocol.Channel{Name: name}, nil
	case slices.ContainsFunc(operands, named):
		return protocol.Channel{Operand: name}, nil
	default:
		return protocol.Channel{}, fmt.Errorf("the program's code has no channel or lock %s; %s", display.Clip(name, 60), filter.Suggest(name, operands))
	}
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

func checkFunction(event *protocol.Breakpoint, sites []protocol.Site) error {
	name, isMark := event.Function, event.Kinds[0] == trace.Mark
	known := siteNames(sites, func(site protocol.Site) bool { return isMark && site.Mark || !isMark && site.Function })
	switch {
	case slices.ContainsFunc(known, func(known string) bool { return protocol.Abbreviates(name, known) || protocol.Abbreviates(known, name) }):
		return nil
	case isMark:
		return fmt.Errorf("the program has no //ddgen:mark %s", name)
	}
	return fmt.Errorf("the calls of %s are not recorded; build the program with --calls %s", name, name)
}

func checkLine(file string, line int, sites []protocol.Site) (selects bool, err error) {
	var files []string
	nearest := 0
	distance := func(other int) int { return max(other-line, line-other) }
	for _, site := range sites {
		if site.File != file {
			files = append(files, site.File)
		} else {
			selects = selects || site.Line == line && site.Select
			if nearest == 0 || distance(site.Line) < distance(nearest) {
				nearest = site.Line
			}
		}
	}
	slices.Sort(files)
	switch nearest {
	case line:
		return selects, nil
	case 0:
		return false, fmt.Errorf("no file %s has an event; %s", file, filter.Suggest(file, slices.Compact(files)))
	}
	return false, fmt.Errorf("%s:%d has no event, so only Delve can stop there; the nearest line with one is %d", file, line, nearest)
}

func (s *Session) listBreakpoints(context.Context, string) error {
	if len(s.breakpoints) == 0 {
		s.say("no breakpoints")
	}
	table(s, s.breakpoints, 0, func(b *breakpoint) []string {
		return []string{strconv.Itoa(b.number), b.text, display.Count(b.hits, "hit")}
	})
	return nil
}

func (s *Session) breakpointNumbered(number int) *breakpoint {
	if i := slices.IndexFunc(s.breakpoints, func(b *breakpoint) bool { return b.number == number }); i >= 0 {
		return s.breakpoints[i]
	}
	return nil
}

func (s *Session) deleteBreakpoints(_ context.Context, args string) error {
	switch args {
	case "":
		return errUsage
	case "all":
		s.breakpoints = nil
		return nil
	}
	var doomed []*breakpoint
	for word := range strings.FieldsSeq(args) {
		number, _ := strconv.Atoi(word) // no breakpoint has the number 0
		doomed = append(doomed, s.breakpointNumbered(number))
		if slices.Contains(doomed, nil) {
			return fmt.Errorf("there is no breakpoint %s", display.Clip(word, 40))
		}
	}
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(b *breakpoint) bool { return slices.Contains(doomed, b) })
	return nil
}
