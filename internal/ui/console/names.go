package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file finds what the user's names stand for.

func isChannel(o protocol.Object) bool { return o.Class == trace.ClassChannel }

func keep[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}

func mapped[T any](list []T, text func(T) string) (texts []string) {
	for _, item := range list {
		texts = append(texts, text(item))
	}
	return texts
}

// few joins the first of some texts.
func few(texts []string) string {
	const limit = 8
	if len(texts) > limit {
		texts = append(texts[:limit:limit], "and "+display.Number(len(texts)-limit)+" more")
	}
	return strings.Join(texts, ", ")
}

func goroutineID(g protocol.Goroutine) string { return g.ID }

// goroutineNamed finds one by its id, or by its function.
func (s *Session) goroutineNamed(ctx context.Context, name string) (*protocol.Goroutine, error) {
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListGoroutines})
	if err != nil {
		return nil, err
	}
	found := keep(reply.Goroutines, func(g protocol.Goroutine) bool { return g.ID == name })
	if len(found) == 0 {
		found = keep(reply.Goroutines, func(g protocol.Goroutine) bool {
			local, ok := within(name, g.ID)
			return ok && protocol.Abbreviates(local, g.Function)
		})
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no goroutine %s is alive here; %s", display.Clip(name, 60), filter.Suggest(name, mapped(reply.Goroutines, goroutineID)))
	case 1:
		return &found[0], nil
	}
	return nil, fmt.Errorf("%s may be %s", name, few(mapped(found, goroutineID)))
}

// within takes from a name the process that it may begin with, and reports whether an id lies in that process.
func within(name, id string) (local string, ok bool) {
	process, local, qualified := strings.Cut(name, "/")
	if !qualified {
		return name, true
	}
	return local, strings.HasPrefix(id, process+"/")
}

func objectName(o protocol.Object) string {
	made, _ := o.Site.Decode()
	return cmp.Or(made.Name, o.ID, o.Class.String())
}

// isID reports whether a name has the form of a channel's id, such as main.2:1.
func isID(name string) bool {
	creator, count, _ := strings.Cut(name, ":")
	return creator != "" && count != "" && !strings.HasSuffix(creator, ".go") && strings.Trim(count, "0123456789") == ""
}

// channelNamed finds one by where it was made or by its id, or else among the selected goroutine's variables.
func (s *Session) channelNamed(ctx context.Context, name string) (*protocol.Object, error) {
	if isID(name) {
		if _, err := s.whole(ctx); err != nil {
			return nil, err
		}
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListObjects})
	if err != nil {
		return nil, err
	}
	all := keep(reply.Objects, isChannel)
	found := keep(all, func(o protocol.Object) bool {
		local, ok := within(name, o.ID)
		pattern := protocol.Channel{Name: local, ID: name}
		if file, line, isPosition := parsePosition(name); isPosition {
			pattern, ok = protocol.Channel{File: file, Line: line}, true
		}
		made, _ := o.Site.Decode()
		return ok && pattern.Names(o.ID, &made)
	})
	if len(found) == 1 {
		return &found[0], nil
	}
	if expression, err := parseExpr(name); err == nil {
		if reply, err := s.ask(ctx, protocol.Request{Op: protocol.ListObjects, Expr: expression}); err != nil {
			return nil, err
		} else if len(reply.Objects) == 1 {
			return &reply.Objects[0], nil
		}
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s may be %s; give its id", name, few(mapped(found, func(o protocol.Object) string { return o.ID + " (" + position(o.Site) + ")" })))
	} else if len(all) == 0 {
		return nil, fmt.Errorf("there is no channel %s here; the program has none at present", display.Clip(name, 60))
	}
	return nil, fmt.Errorf("there is no channel %s here; %s", display.Clip(name, 60), filter.Suggest(name, mapped(all, objectName)))
}

// sites returns the places in the program's code that have events.
func (s *Session) sites(ctx context.Context) ([]protocol.Site, error) {
	if s.codeSites != nil {
		return s.codeSites, nil
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListSites})
	s.codeSites = reply.Sites
	return s.codeSites, err
}

// The rest is for completion, which passes over failures.

// glance is query, if that needs no replay.
func (s *Session) glance(request protocol.Request) (reply protocol.Reply) {
	if r := s.past; r == nil || r.player != nil && slices.Equal(r.played, r.at) || r.at.Events() == 0 { // there none of the program's code has run
		reply, _ = s.query(context.Background(), request)
	}
	return reply
}

func (s *Session) knownSites() []protocol.Site {
	if s.codeSites == nil {
		s.codeSites = s.glance(protocol.Request{Op: protocol.ListSites}).Sites
	}
	return s.codeSites
}

func (s *Session) goroutineNames([]string) []string {
	all := s.glance(protocol.Request{Op: protocol.ListGoroutines}).Goroutines
	return append(mapped(all, goroutineID), mapped(all, func(g protocol.Goroutine) string { return g.Function })...)
}

func (s *Session) channelNames([]string) []string {
	return mapped(keep(s.glance(protocol.Request{Op: protocol.ListObjects}).Objects, isChannel), objectName)
}

func (s *Session) variableNames([]string) []string {
	return mapped(s.glance(protocol.Request{Op: protocol.Variables, Goroutine: s.goroutine}).Variables, func(v protocol.Variable) string { return v.Name })
}
