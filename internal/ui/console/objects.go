package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
	"github.com/ddgen/ddgen/logging/trace"
)

var objectCommands = []*command{
	{
		name: "channels", arguments: "[TEXT | all]", summary: "list the channels, with their messages and waiters",
		details: "TEXT keeps the lines that contain it.", run: (*Console).showChannels, complete: (*Console).channelNames,
	},
	{
		name: "read", arguments: "CHANNEL", summary: "show a channel's messages, and leave them there",
		details: channelHelp, run: (*Console).read, complete: (*Console).channelNames,
	},
	{name: "locks", arguments: "[TEXT | all]", summary: "list the locks and wait groups, with their holders and waiters", run: (*Console).showLocks},
	{name: "stats", summary: "count the events and the messages so far", run: (*Console).showStatistics},
}

const channelHelp = `A channel goes by the variable or field that it was made into, by the position of its make, by
its id, or by an expression of the selected goroutine's, such as req.reply.`

func parseChannel(text string) debugengine.ChannelName {
	e, _ := parseExpr(text) // a position or an id is no expression
	return debugengine.ChannelName{Text: text, Expr: e}
}

// waiters returns those that stand at some kinds of operation on an object.
func waiters(o debugengine.Object, kinds ...trace.Kind) []debugengine.Waiter {
	return slices.DeleteFunc(slices.Clone(o.Waiters), func(w debugengine.Waiter) bool { return !slices.Contains(kinds, w.Operation.Kind) })
}

// appendWaiters adds a label and their ids, unless there are none.
func appendWaiters(state []string, label string, waiters []debugengine.Waiter) []string {
	if len(waiters) == 0 {
		return state
	}
	return append(state, label+" "+display.Few(mapped(waiters, func(w debugengine.Waiter) string { return w.ID })))
}

func (c *Console) showChannels(ctx context.Context, text string) error {
	channels, omitted, err := c.session.Channels(ctx)
	if err == nil {
		shown, folded := c.foldObjects(channels)
		c.list(mapped(shown, channelRow), omitted, text, "no channels")
		c.sayFolded(folded, "channel")
	}
	return err
}

func channelRow(o debugengine.Object) []string {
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
	state = appendWaiters(state, "senders", waiters(o, trace.Send))
	state = appendWaiters(state, "receivers", waiters(o, trace.Recv))
	return []string{
		o.Name(), cmp.Or(o.ID, "-"), debugengine.FormatPosition(o.Site), "chan " + o.Element,
		fmt.Sprintf("%d/%d", o.Length, o.Capacity), strings.Join(state, "; "),
	}
}

func (c *Console) read(ctx context.Context, name string) error {
	o, err := c.session.Channel(ctx, parseChannel(name))
	if err != nil {
		return err
	}
	var rows [][]string
	for i, message := range o.Messages {
		rows = append(rows, []string{strconv.Itoa(i + 1), message})
	}
	c.table(rows, 0)
	c.sayOmitted(o.Length - len(rows))
	senders := waiters(*o, trace.Send)
	for _, w := range senders[:min(len(senders), manyRows)] {
		c.say("%s offers %s", w.ID, w.Operation.Message)
	}
	c.sayOmitted(len(senders) - manyRows)
	if o.Length+len(senders) == 0 {
		c.say("%s has no message", o.Name())
	}
	return nil
}

func (c *Console) showLocks(ctx context.Context, text string) error {
	locks, omitted, err := c.session.Locks(ctx)
	if err == nil {
		shown, folded := c.foldObjects(locks)
		c.list(mapped(shown, lockRow), omitted, text, "no locks")
		c.sayFolded(folded, "lock")
	}
	return err
}

func lockRow(o debugengine.Object) []string {
	state := "free"
	if o.Class == trace.ClassWaitGroup {
		state = "counter " + display.Number(o.Counter)
	} else if len(o.Holders) > 0 {
		state = "held by "
		if o.Holders[0].Reading {
			state = "read by "
		}
		state += display.Few(mapped(o.Holders, func(h protocol.Holder) string { return h.ID + " since " + debugengine.FormatPosition(h.Site) }))
	}
	parts := appendWaiters([]string{state}, "wanted by", waiters(o, trace.Lock, trace.RLock, trace.Wait))
	return []string{o.Name(), o.Class.String(), strings.Join(parts, "; ")}
}

func (c *Console) showStatistics(ctx context.Context, _ string) error {
	if err := c.session.ReplayWhole(ctx); err != nil {
		return err
	}
	channels, omitted, err := c.session.Channels(ctx)
	if err != nil {
		return err
	}
	goroutines, _, err := c.session.Goroutines(ctx)
	if err != nil {
		return err
	}
	channels, _ = c.foldObjects(channels)
	goroutines, _ = c.foldGoroutines(goroutines, 0)
	if position, inRecording := c.session.Position(); inRecording {
		c.sayPosition(position)
	}
	c.say("%s and %s are alive", display.Count(len(goroutines), "goroutine"), display.Count(len(channels)+omitted, "channel"))
	rows := [][]string{{"GOROUTINE", "FUNCTION", "EVENTS", "CLOCK"}}
	slices.SortStableFunc(goroutines, func(a, b protocol.Goroutine) int { return cmp.Compare(c.events(b), c.events(a)) })
	for _, g := range goroutines {
		rows = append(rows, []string{g.ID, g.Function, display.Number(c.events(g)), display.Duration(g.Clock)})
	}
	c.table(rows, fewRows+1)
	if len(channels) == 0 {
		return nil
	}
	rows = [][]string{{"CHANNEL", "ID", "SENT", "RECEIVED", "QUEUED"}}
	slices.SortStableFunc(channels, func(a, b debugengine.Object) int { return cmp.Compare(b.Sent, a.Sent) })
	for _, o := range channels {
		rows = append(rows, []string{o.Name(), cmp.Or(o.ID, "-"), display.Number(o.Sent), display.Number(o.Received), display.Number(o.Length)})
	}
	c.table(rows, fewRows+1)
	return nil
}
