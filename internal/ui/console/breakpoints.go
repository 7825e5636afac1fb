package console

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
	"github.com/ddgen/ddgen/logging/trace"
)

var breakpointCommands = []*command{
	{
		name: "break", arguments: "WHERE", summary: "set a breakpoint", run: (*Console).setBreakpoint, complete: (*Console).breakpointWords,
		details: `  break send|recv|close [CHANNEL…] [type TYPE] [if CONDITION]
  break on CHANNEL… [type TYPE] [if CONDITION]      a send or a receive
  break lock|unlock [LOCK…] [if CONDITION]
  break net-read|net-write|net-accept [if CONDITION]
  break FILE:LINE [if CONDITION]                    a line that has an event, or calls a library that has
  break call|return FUNCTION [if CONDITION]         in a program that was built with --calls
  break mark NAME [if CONDITION]                    a //ddgen:mark comment
  break in PROCESS …                                any of those, in one attached process only
  break when PREDICATE                              a global predicate; see 'ddgen find --help'
  break before|after …, break at CUT                see 'help goto'

What a library does to its own objects counts only if you name one, as in 'break lock sql.db.mu'.

A condition is a Go expression over the goroutine's variables and msg, the message:

  break recv jobs type *Job if msg.ID > 3 && retries == 0`,
	},
	{name: "breakpoints", summary: "list the breakpoints", run: (*Console).listBreakpoints},
	{name: "delete", aliases: []string{"clear"}, arguments: "NUMBER… | all", summary: "remove breakpoints", run: (*Console).deleteBreakpoints},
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

func (c *Console) breakpointWords(before []string) []string {
	switch {
	case len(before) == 0:
		words := []string{"when", "before", "after", "at"}
		for _, site := range c.session.KnownSites() {
			if !site.Library {
				words = append(words, site.File+":")
			}
		}
		return slices.Concat(words, slices.Collect(maps.Keys(objectKinds)), slices.Collect(maps.Keys(nameKinds)))
	case before[0] == "at" || sides[before[0]] != nil:
		return c.cutNames(before)
	case slices.Contains(before, "if"):
		return append(c.variableNames(nil), protocol.MessageName)
	}
	return c.session.KnownSites().Names(func(site protocol.Site) bool { return site.Function == (before[0] == "call" || before[0] == "return") })
}

func (c *Console) setBreakpoint(ctx context.Context, args string) error {
	b, err := c.breakAt(ctx, args)
	if b.Behind {
		c.note("that cut lies behind; 'back breakpoint' returns to it")
	}
	if err == nil {
		c.say("breakpoint %d is set", b.Number)
	}
	return err
}

func (c *Console) breakAt(ctx context.Context, label string) (none debugengine.Breakpoint, _ error) {
	word, rest := cutWord(label)
	switch {
	case word == "when" && rest != "":
		p, err := predicate.Parse(rest)
		if err != nil {
			return none, err
		}
		return c.session.BreakWhen(label, p)
	case sides[word] != nil:
		rest = label
	case word != "at":
		return c.breakAtEvent(ctx, label)
	}
	name, err := c.parseCut(rest)
	if err != nil {
		return none, err
	}
	return c.session.BreakAtCut(label, name)
}

// breakAtEvent reads [in PROCESS] WHERE [type TYPE] [if CONDITION]. A position may name its process too, as in kv~2/node.go:31.
func (c *Console) breakAtEvent(ctx context.Context, label string) (none debugengine.Breakpoint, err error) {
	var pattern protocol.Breakpoint
	args := label
	group, _ := c.session.Group()
	if word, rest := cutWord(args); word == "in" {
		pattern.Process, args = cutWord(rest)
	} else if process, _, found := strings.Cut(word, "/"); found && group != nil && slices.Contains(group.Names(), process) {
		pattern.Process = process
	}
	args, condition, conditional := cutAtWord(args, "if")
	if conditional {
		pattern.Condition, err = parseExpr(condition)
		if err != nil {
			return none, err
		}
	}
	args, typeName, typed := cutAtWord(args, "type")
	word, rest := cutWord(args)
	pattern.Type, pattern.Kinds = typeName, objectKinds[word]
	var objects []string
	switch file, line, isPosition := debugengine.ParsePosition(word); {
	case typed && (typeName == "" || !slices.ContainsFunc(pattern.Kinds, protocol.IsTransfer)):
		return none, errors.New("type needs the name of one, and applies only to send, recv and on")
	case pattern.Kinds != nil:
		objects = strings.FieldsFunc(rest, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	case nameKinds[word] != nil && len(strings.Fields(rest)) == 1:
		pattern.Kinds, pattern.Function = nameKinds[word], strings.NewReplacer("(", "", "*", "", ")", "").Replace(rest)
	case isPosition && rest == "":
		pattern.File, pattern.Line = file, line
	default:
		return none, errUsage
	}
	return c.session.BreakAtEvent(ctx, label, pattern, objects...)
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

func (c *Console) listBreakpoints(context.Context, string) error {
	c.list(mapped(c.session.Breakpoints(), func(b debugengine.Breakpoint) []string {
		return []string{strconv.Itoa(b.Number), b.Label, display.Count(b.Hits, "hit")}
	}), 0, "all", "no breakpoints")
	return nil
}

func (c *Console) deleteBreakpoints(_ context.Context, args string) error {
	set := mapped(c.session.Breakpoints(), func(b debugengine.Breakpoint) int { return b.Number })
	if args == "all" {
		c.session.DeleteBreakpoints(set...)
		return nil
	}
	var numbers []int
	for word := range strings.FieldsSeq(args) {
		number, _ := strconv.Atoi(word) // no breakpoint has the number 0
		if !slices.Contains(set, number) {
			return fmt.Errorf("there is no breakpoint %s", display.Clip(word, 40))
		}
		numbers = append(numbers, number)
	}
	c.session.DeleteBreakpoints(numbers...)
	return nil
}
