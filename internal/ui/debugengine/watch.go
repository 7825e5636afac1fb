package debugengine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
)

// This file is the breakpoints on global predicates. One applies when its predicate comes to hold.

// BreakWhen sets a breakpoint on a predicate. A live program is then halted after every event, to evaluate it.
func (s *Session) BreakWhen(label string, p *predicate.Predicate) (Breakpoint, error) {
	b := &breakpoint{predicate: p}
	if s.past != nil {
		_, err := s.bind(p, s.past.at)
		return s.add(b, label, err)
	} else if p.Needs().Past {
		return Breakpoint{}, errors.New("before and times need a recording; a live program has only its present state")
	}
	state, err := s.globalState()
	if err != nil {
		return Breakpoint{}, err
	}
	b.unseen = slices.Clone(p.Needs().Variables)
	answer, err := b.evaluate(state)
	b.held = answer.Verdict == predicate.Yes && err == nil
	if b.held {
		s.note("the predicate holds now; the breakpoint applies when it next comes to hold")
	}
	return s.add(b, label, err)
}

// nextWitness returns the least cut beyond from at which a breakpoint's predicate has come to hold, or nil.
func (s *Session) nextWitness(ctx context.Context, b *breakpoint, from history.Cut) (*location, error) {
	r := s.past
	holds := func(bound *predicate.Bound, c history.Cut) bool {
		verdict, _ := bound.At(c.Count) // Possibly meets any error again
		return verdict == predicate.Yes
	}
	for ctx.Err() == nil {
		bound, err := s.bind(b.predicate, from)
		if err != nil {
			return nil, err
		}
		if !holds(bound, from) {
			answer, err := bound.Possibly()
			if err != nil || answer.Verdict == predicate.No {
				return nil, err
			} else if answer.Verdict == predicate.Unknown {
				return nil, fmt.Errorf("cannot tell where breakpoint %d applies: %s", b.Number, answer.Why)
			}
			witness, err := r.cutOf(answer.Witness)
			if err != nil {
				return nil, err
			}
			witness = witness.Join(from)
			if slices.Equal(witness, from) {
				witness = r.Step(from)
			}
			if slices.Equal(witness, from) {
				return nil, nil
			}
			l := r.cutLocation(b, witness, "")
			if !holds(bound, witness) {
				l.problem = "it holds in an order of the events that the run did not take; this is the nearest cut of a replay"
			}
			return l, nil
		}
		for holds(bound, from) && ctx.Err() == nil {
			next := r.Step(from)
			if slices.Equal(next, from) {
				return nil, nil
			}
			from = next
		}
	}
	return nil, errInterrupted
}

func (s *Session) bind(p *predicate.Predicate, from history.Cut) (*predicate.Bound, error) {
	cut, err := s.past.inRun(from)
	if err != nil {
		return nil, err
	}
	return p.Bind(s.past.run, predicate.Options{From: cut, Consent: s.options.Replay.Consent, Note: s.note})
}

// watches reports whether the live process must halt after every event.
func (s *Session) watches() bool {
	return slices.ContainsFunc(s.breakpoints, func(b *breakpoint) bool { return b.predicate != nil })
}

// checkPredicates reports those that have come to hold in the live process, and whether it stops there.
func (s *Session) checkPredicates() (stops bool, err error) {
	if !s.watches() {
		return false, nil
	}
	state, err := s.globalState()
	if err != nil {
		return false, err
	}
	for _, b := range s.breakpoints {
		if b.predicate == nil {
			continue
		}
		answer, err := b.evaluate(state)
		if err != nil {
			return false, fmt.Errorf("breakpoint %d: %w", b.Number, err)
		} else if answer.Verdict == predicate.Unknown {
			b.doubt = cmp.Or(b.doubt, answer.Why)
			continue
		}
		if answer.Verdict == predicate.Yes && !b.held {
			b.Hits, stops = b.Hits+1, s.level != protocol.FreeRun
			s.emit(Reached{Breakpoint: b.Breakpoint})
		}
		b.held = answer.Verdict == predicate.Yes
	}
	return stops, nil
}

// evaluate says whether the breakpoint's predicate holds in a state of the live process.
func (b *breakpoint) evaluate(state *predicate.State) (predicate.Answer, error) {
	b.unseen = slices.DeleteFunc(b.unseen, func(name string) bool {
		return slices.ContainsFunc(state.Goroutines, func(g predicate.Goroutine) bool {
			return g.Vars != nil && slices.Contains(g.Vars.Keys, name) || protocol.Abbreviates(name, g.Func)
		})
	})
	return b.predicate.Holds(state)
}

// noteUnseen tells of the names that may be misspelled, since a live program cannot say which it will have,
// and of the predicates that may have held unseen.
func (s *Session) noteUnseen() {
	for _, b := range s.breakpoints {
		if b.Hits == 0 && len(b.unseen) > 0 {
			s.note("breakpoint %d names %s, which no goroutine has shown", b.Number, display.Few(b.unseen))
		}
		if b.Hits == 0 && b.doubt != "" {
			s.note("breakpoint %d could not always be worked out: %s", b.Number, display.Clean(b.doubt))
		}
	}
}

// globalState describes the live process.
func (s *Session) globalState() (*predicate.State, error) {
	if s.live == nil {
		return nil, ErrEnded
	}
	objects, err := s.live.call(protocol.Request{Op: protocol.ListObjects, Values: true})
	if err != nil {
		return nil, err
	}
	goroutines, err := s.live.call(protocol.Request{Op: protocol.ListGoroutines, Values: true})
	if err != nil {
		return nil, err
	} else if objects.Omitted+goroutines.Omitted > 0 {
		return nil, errors.New("the program has too many goroutines or channels for a predicate while it runs; use its recording")
	}
	state, locks := new(predicate.State), map[uint64][]string{}
	for _, o := range objects.Objects {
		for _, holder := range o.Holders {
			locks[holder.Goroutine] = append(locks[holder.Goroutine], o.Name())
		}
		for i := range o.Length {
			message := predicate.Message{Kind: "send", Name: o.Name(), Object: o.ID}
			if i < len(o.Messages) {
				message.Value = valueOf(o.Messages[i])
			}
			state.Transit = append(state.Transit, message)
		}
	}
	for _, g := range slices.DeleteFunc(goroutines.Goroutines, func(g protocol.Goroutine) bool { return g.Library }) {
		described := predicate.Goroutine{ID: g.ID, Func: g.Function, Process: s.live.name, Events: g.Events, Vars: valueOf(g.Values), Holds: locks[g.Number]}
		if process, _, several := strings.Cut(g.ID, "/"); several && s.live.child == nil {
			described.Process = process
		}
		if g.Latest.Kind != 0 {
			described.Latest = eventOf(g.ID, g.Latest)
			described.Latest.Value = valueOf(g.Latest.Message)
		}
		if len(g.Options) > 0 {
			described.Next = eventOf(g.ID, g.Options[0])
		}
		for _, call := range g.Calls {
			described.Calls = append(described.Calls, *eventOf(g.ID, call))
		}
		state.Goroutines = append(state.Goroutines, described)
	}
	return state, nil
}

func eventOf(goroutine string, operation protocol.Operation) *predicate.Event {
	at, _ := operation.Site.Decode()
	return &predicate.Event{
		Goroutine: goroutine, Kind: operation.Kind.String(), Name: operation.Name,
		Object: strconv.FormatUint(operation.Object, 10), File: at.File, Line: at.Line,
	}
}

// valueOf returns nil for a value that could not be read, which a predicate takes for unknown.
func valueOf(text string) *captured.Value {
	value, _ := captured.Parse(json.RawMessage(text), func(uint64) history.Object { return history.Object{} })
	return value
}
