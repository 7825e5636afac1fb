package debugengine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file finds what a user's names stand for. Among several processes, a name may begin with that of its process and a slash.

// Goroutine finds one by its id, or by its function if no other runs that. No name stands for the selected one.
func (s *Session) Goroutine(ctx context.Context, name string) (*protocol.Goroutine, error) {
	if name == "" {
		reply, err := s.query(ctx, protocol.Request{Op: protocol.ListGoroutines, Goroutine: s.selected})
		if err != nil || len(reply.Goroutines) == 0 {
			return nil, cmp.Or(err, ErrNoSelection)
		}
		return &reply.Goroutines[0], nil
	}
	all, _, err := s.Goroutines(ctx)
	if err != nil {
		return nil, err
	}
	var found *protocol.Goroutine
	var ids, matching []string
	for _, g := range all {
		if g.ID == name {
			return &g, nil
		} else if local, ok := within(name, g.ID); ok && protocol.Abbreviates(local, g.Function) && (!g.Library || local == g.Function) {
			found, matching = &g, append(matching, g.ID)
		}
		if !g.Library {
			ids = append(ids, g.ID)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no goroutine %s is alive here; %s", display.Clip(name, 60), filter.Suggest(name, ids))
	} else if len(matching) > 1 {
		return nil, fmt.Errorf("%s may be %s", name, display.Few(matching))
	}
	return found, nil
}

// within takes from a name the process that it may begin with, and reports whether an id lies in that process.
func within(name, id string) (local string, ok bool) {
	process, local, qualified := strings.Cut(name, "/")
	if !qualified {
		return name, true
	}
	return local, strings.HasPrefix(id, process+"/")
}

// A ChannelName names a channel that the program has.
type ChannelName struct {
	Text string     // what it was made into, the position of its make, or its id
	Expr *eval.Node // if not nil, is evaluated for the selected goroutine unless Text names exactly one
}

func (s *Session) findChannel(ctx context.Context, name ChannelName) (*protocol.Object, error) {
	text := name.Text
	if isID(text) {
		if err := s.ReplayWhole(ctx); err != nil {
			return nil, err
		}
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListObjects})
	if err != nil {
		return nil, err
	}
	file, line, isPosition := ParsePosition(text)
	var found *protocol.Object
	var names, matching []string
	for _, o := range reply.Objects {
		if o.Class != trace.ClassChannel {
			continue
		}
		local, ok := within(text, o.ID)
		pattern := protocol.Channel{Name: local, ID: text}
		if isPosition {
			pattern, ok = protocol.Channel{File: file, Line: line}, true
		}
		if made, _ := o.Site.Decode(); ok && pattern.Names(o.ID, &made) {
			found, matching = &o, append(matching, o.ID+" ("+FormatPosition(o.Site)+")")
		}
		if !o.IsLibrary() {
			names = append(names, o.Name())
		}
	}
	if len(matching) == 1 {
		return found, nil
	}
	if name.Expr != nil {
		reply, err := s.query(ctx, protocol.Request{Op: protocol.ListObjects, Goroutine: s.selected, Expr: name.Expr})
		if err != nil {
			return nil, err
		} else if len(reply.Objects) == 1 {
			return &reply.Objects[0], nil
		}
	}
	if found != nil {
		return nil, fmt.Errorf("%s may be %s; give its id", text, display.Few(matching))
	} else if len(names) == 0 {
		return nil, fmt.Errorf("there is no channel %s here; the program has none at present", display.Clip(text, 60))
	}
	return nil, fmt.Errorf("there is no channel %s here; %s", display.Clip(text, 60), filter.Suggest(text, names))
}

// isID reports whether a name has the form of a channel's id, such as main.2:1 or main:L3.
func isID(name string) bool {
	creator, count, _ := strings.Cut(name, ":")
	count = strings.TrimPrefix(count, "L")
	return creator != "" && count != "" && !strings.HasSuffix(creator, ".go") && strings.Trim(count, "0123456789") == ""
}

// ParsePosition reads FILE.go:LINE. Sites know only a file's base name, so it returns that.
func ParsePosition(text string) (file string, line int, ok bool) {
	file, number, _ := strings.Cut(text, ".go:")
	line, err := strconv.Atoi(number)
	return filepath.Base(file + ".go"), line, err == nil && line > 0
}

// FormatPosition returns a site as FILE:LINE, or a dash if there is none.
func FormatPosition(text site.Text) string {
	if at, ok := text.Decode(); ok && at.File != "" {
		return at.File + ":" + strconv.Itoa(at.Line)
	}
	return "-"
}
