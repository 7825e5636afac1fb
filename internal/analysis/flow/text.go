package flow

import (
	"io"
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

const maxRows = 12 // of a table

// Title returns the role's name with the count of its goroutines.
func (r *Role) Title() string { return display.Times(r.Name, len(r.Goroutines)) }

// Title returns the channel's name with the count of its objects.
func (c *Channel) Title() string { return display.Times(c.Name, c.Count) }

// Ends returns what to call the two ends of the edge.
func (e *Edge) Ends() (from, to string) {
	from, to = "(uninstrumented)", "(uninstrumented)"
	if e.From != nil {
		from = e.From.Title()
	} else if e.Channel != nil && e.Channel.First.Class() == trace.ClassTimer {
		from = "(timer)"
	}
	if e.To != nil {
		to = e.To.Title()
	} else if e.Kind == Unreceived {
		to = "(not received)"
	}
	return from, to
}

// Via returns what the edge passes through.
func (e *Edge) Via() string {
	switch {
	case e.Kind == Library:
		return e.Callee
	case e.Channel == nil:
		return string(e.Kind)
	case e.Kind == Closes:
		return "end of " + e.Channel.Title()
	}
	return e.Channel.Title()
}

func (b Blocking) String() string {
	if b.Count == 0 {
		return ""
	}
	return display.Duration(b.Total) + " in " + display.Number(b.Count)
}

// WriteText prints the flow for people. Unless all is set, each table has only its first rows.
func (f *Flow) WriteText(w io.Writer, all bool) error {
	out := display.NewPage(w, f.Run, all)
	names := out.Names
	var events, sent uint64
	for _, role := range f.Roles {
		events, sent = events+role.Events, sent+role.Sent
	}
	out.Printf("run %s: %s, %s\n", names.Path(f.Run.Path), display.Count(events, "event"), display.Count(sent, "message"))
	edges := slices.DeleteFunc(slices.Clone(f.Edges), func(e *Edge) bool { return e.Kind == Starts })
	display.Table(out, []string{"from", "through", "to", "count", "first at"}, edges, maxRows, func(e *Edge) []string {
		from, to := e.Ends()
		count := display.Number(e.Messages)
		if e.Unsure > 0 {
			count += " (" + display.Number(e.Unsure) + " unsure)"
		}
		return []string{from, e.Via(), to, count, names.Brief(e.First.Site)}
	})
	longest := func(b Blocking) string {
		if b.Count == 0 {
			return ""
		}
		at := b.LongestAt
		return display.Duration(b.Longest) + " at " + names.Brief(at.Site) + " (" + names.ID(at.Goroutine.Process, at.ID()) + ")"
	}
	heading := []string{"goroutines", "events", "sent", "received", "left waiting", "blocked", "longest"}
	display.Table(out, heading, f.Roles, maxRows, func(r *Role) []string {
		return []string{
			r.Title(), display.Number(r.Events), display.Number(r.Sent), display.Number(r.Received),
			display.Number(r.Waiting), r.Blocked.String(), longest(r.Blocked),
		}
	})
	heading = []string{"channels", "made at", "sent", "received", "buffer", "mean", "peak", "senders blocked", "receivers blocked"}
	display.Table(out, heading, f.Channels, maxRows, func(c *Channel) []string {
		mean, peak := strconv.FormatFloat(c.MeanDepth(), 'f', 1, 64), display.Number(c.Peak)
		if c.Capacity == 0 || c.First.Class() != trace.ClassChannel {
			mean, peak = "", ""
		} else if c.Inexact {
			mean, peak = "?", "?"
		}
		madeAt := "unseen"
		if c.First.Made() {
			madeAt = names.Brief(c.First.Site())
		}
		return []string{
			c.Title(), madeAt, display.Number(c.Sent), display.Number(c.Received),
			display.Number(c.Capacity), mean, peak, c.Senders.String(), c.Receivers.String(),
		}
	})
	display.Table(out, []string{"other waits", "class", "events", "blocked", "longest"}, f.Locks, maxRows, func(c *Channel) []string {
		return []string{c.Title(), c.First.Class().String(), display.Number(c.Events), c.Receivers.String(), longest(c.Receivers)}
	})
	display.Table(out, []string{"waits in libraries", "called at", "blocked", "longest"}, f.Calls, maxRows, func(c *Call) []string {
		return []string{names.Callee(c.Site), names.Brief(c.Site), c.Blocked.String(), longest(c.Blocked)}
	})
	return out.Flush()
}
