package console

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

func init() {
	register(looking,
		&command{
			name: "channels", arguments: "[TEXT | all]", summary: "list the channels, with their messages and waiters",
			details: "TEXT keeps the lines that contain it.", run: (*Session).showChannels, complete: (*Session).channelNames,
		},
		&command{
			name: "read", arguments: "CHANNEL", summary: "show a channel's messages, and leave them there",
			details: channelHelp, run: (*Session).read, complete: (*Session).channelNames,
		},
		&command{name: "locks", arguments: "[TEXT | all]", summary: "list the locks and wait groups, with their holders and waiters", run: (*Session).showLocks},
		&command{name: "stats", summary: "count the events and the messages so far", run: (*Session).showStatistics})
}

const channelHelp = `A channel goes by the variable or field that it was made into, by the position of its make, by
its id, or by an expression of the selected goroutine's, such as req.reply.`

// A waiter is a goroutine that stands at an operation on an object.
type waiter struct {
	id string
	protocol.Operation
}

// A scene is some objects, and who stands at each.
type scene struct {
	objects    []protocol.Object
	omitted    int
	goroutines []protocol.Goroutine
	waiters    map[uint64][]waiter // the first in line first
}

func (s *Session) scene(ctx context.Context, wanted func(protocol.Object) bool) (*scene, error) {
	objects, err := s.query(ctx, protocol.Request{Op: protocol.ListObjects})
	if err != nil {
		return nil, err
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListGoroutines})
	c := &scene{objects: keep(objects.Objects, wanted), omitted: objects.Omitted, goroutines: reply.Goroutines, waiters: map[uint64][]waiter{}}
	place := func(g protocol.Goroutine) uint64 {
		if g.Standing == protocol.Blocked {
			return g.Since
		}
		return math.MaxUint64
	}
	for _, g := range slices.SortedStableFunc(slices.Values(c.goroutines), func(a, b protocol.Goroutine) int { return cmp.Compare(place(a), place(b)) }) {
		for _, option := range g.Options {
			c.waiters[option.Object] = append(c.waiters[option.Object], waiter{g.ID, option})
		}
	}
	return c, err
}

// at returns those that stand at some kinds of operation on an object.
func (c *scene) at(o protocol.Object, kinds ...trace.Kind) []waiter {
	return keep(c.waiters[o.Number], func(w waiter) bool { return slices.Contains(kinds, w.Kind) })
}

// listed returns a label and some waiters, or nothing if there are none.
func listed(label string, waiters []waiter) []string {
	if len(waiters) == 0 {
		return nil
	}
	return []string{label + " " + few(mapped(waiters, func(w waiter) string { return w.id }))}
}

func (s *Session) showObjects(c *scene, none, text string, row func(protocol.Object) []string) {
	objects, limit := limited(c.objects, text, row)
	if len(objects) == 0 {
		s.say("%s", none)
	}
	table(s, objects, limit, row)
	s.sayOmitted(c.omitted)
}

func (s *Session) showChannels(ctx context.Context, text string) error {
	c, err := s.scene(ctx, isChannel)
	if err != nil {
		return err
	}
	s.showObjects(c, "no channels", text, func(o protocol.Object) []string {
		var state []string
		if o.Length > len(o.Messages) {
			o.Messages = append(o.Messages, "…")
		}
		if o.Length > 0 {
			state = append(state, "["+strings.Join(o.Messages, ", ")+"]")
		}
		if o.Closed {
			state = append(state, "closed")
		}
		if o.Foreign {
			state = append(state, "shared with uninstrumented code")
		}
		state = slices.Concat(state, listed("senders", c.at(o, trace.Send)), listed("receivers", c.at(o, trace.Recv)))
		return []string{
			objectName(o), cmp.Or(o.ID, "-"), position(o.Site), "chan " + o.Element,
			fmt.Sprintf("%d/%d", o.Length, o.Capacity), strings.Join(state, "; "),
		}
	})
	return nil
}

func (s *Session) read(ctx context.Context, name string) error {
	if name == "" {
		return errUsage
	}
	o, err := s.channelNamed(ctx, name)
	if err != nil {
		return err
	}
	reply, err := s.query(ctx, protocol.Request{Op: protocol.ListObjects, Object: o.Number})
	if err != nil {
		return err
	}
	c, err := s.scene(ctx, isChannel)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, whole := range reply.Objects {
		for i, message := range whole.Messages {
			rows = append(rows, []string{strconv.Itoa(i + 1), message})
		}
	}
	table(s, rows, 0, func(row []string) []string { return row })
	s.sayOmitted(o.Length - len(rows))
	senders := c.at(*o, trace.Send)
	for _, w := range senders[:min(len(senders), manyRows)] {
		s.say("%s offers %s", w.id, w.Message)
	}
	s.sayOmitted(len(senders) - manyRows)
	if o.Length+len(senders) == 0 {
		s.say("%s has no message", objectName(*o))
	}
	return nil
}

func (s *Session) showLocks(ctx context.Context, text string) error {
	if _, err := s.whole(ctx); err != nil {
		return err
	}
	c, err := s.scene(ctx, func(o protocol.Object) bool { return !isChannel(o) })
	if err != nil {
		return err
	}
	s.showObjects(c, "no locks", text, func(o protocol.Object) []string {
		state := "free"
		if o.Class == trace.ClassWaitGroup {
			state = "counter " + display.Number(o.Counter)
		} else if len(o.Holders) > 0 {
			state = "held by "
			if o.Holders[0].Reading {
				state = "read by "
			}
			state += few(mapped(o.Holders, func(h protocol.Holder) string { return h.ID + " since " + position(h.Site) }))
		}
		wanted := listed("wanted by", c.at(o, trace.Lock, trace.RLock, trace.Wait))
		return []string{objectName(o), o.Class.String(), strings.Join(append([]string{state}, wanted...), "; ")}
	})
	return nil
}

func (s *Session) showStatistics(ctx context.Context, _ string) error {
	if _, err := s.whole(ctx); err != nil {
		return err
	}
	c, err := s.scene(ctx, isChannel)
	if err != nil {
		return err
	}
	if s.past != nil {
		s.sayPosition()
	}
	s.say("%s and %s are alive", display.Count(len(c.goroutines), "goroutine"), display.Count(len(c.objects)+c.omitted, "channel"))
	rows := [][]string{{"GOROUTINE", "FUNCTION", "EVENTS", "CLOCK"}}
	slices.SortStableFunc(c.goroutines, func(a, b protocol.Goroutine) int { return cmp.Compare(b.Events, a.Events) })
	for _, g := range c.goroutines {
		rows = append(rows, []string{g.ID, g.Function, display.Number(g.Events), display.Duration(g.Clock)})
	}
	table(s, rows, fewRows+1, func(row []string) []string { return row })
	if len(c.objects) == 0 {
		return nil
	}
	rows = [][]string{{"CHANNEL", "ID", "SENT", "RECEIVED", "QUEUED"}}
	slices.SortStableFunc(c.objects, func(a, b protocol.Object) int { return cmp.Compare(b.Sent, a.Sent) })
	for _, o := range c.objects {
		rows = append(rows, []string{objectName(o), cmp.Or(o.ID, "-"), display.Number(o.Sent), display.Number(o.Received), display.Number(o.Length)})
	}
	table(s, rows, fewRows+1, func(row []string) []string { return row })
	return nil
}
