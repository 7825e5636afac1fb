package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/remote"
)

const valueHelp = `A value is a Go expression or literal, such as 40, "text", 2*time.Second or &Job{ID: 7}. The type of
a composite literal may be left out. In a recording, a change branches into a new run.`

// levels has the name of each [protocol.Level].
var levels = []string{"pseudo-real-time", "full", "free"}

func init() {
	register(changing,
		&command{
			name: "set", arguments: "VARIABLE = EXPR", summary: "assign to a variable of the selected goroutine, or to a part of one",
			details: valueHelp, run: (*Session).set, complete: (*Session).variableNames,
		},
		&command{
			name: "insert", arguments: "CHANNEL VALUE", summary: "add a message at the tail of a channel",
			details: channelHelp + "\n" + valueHelp, run: (*Session).insert, complete: (*Session).channelNames,
		},
		&command{
			name: "extract", arguments: "CHANNEL [NUMBER]", summary: "take a message out of a channel",
			details: "NUMBER is as read shows it, and the head by default.", run: (*Session).extract, complete: (*Session).channelNames,
		},
		&command{
			name: "forward", arguments: "CHANNEL CHANNEL [NUMBER]", summary: "move a message to the tail of another channel",
			details: "NUMBER is as read shows it, and the head by default.", run: (*Session).forward, complete: (*Session).channelNames,
		},
		&command{
			name: "choose", arguments: "[GOROUTINE] [CASE]", summary: "let a case of a select win, or one of several senders or receivers",
			details: `CASE is the number that goroutines shows. If the operation cannot be done yet, the goroutine
gets the first place among those that wait. In a recording, a choice branches into a new run.`,
			run: (*Session).choose, complete: (*Session).goroutineNames,
		},
		&command{name: "branch", summary: "leave the recording here, and go on live in a new run", run: (*Session).leaveRecording},
		&command{
			name: "level", arguments: "[LEVEL]", summary: "show or set how far the console interferes",
			details: `  pseudo-real-time  each goroutine's clock stands still while it is halted, so no timeout fires for that
  full              the same control, but time goes on
  free              the program only traces: breakpoints report and do not halt, and nothing can be changed`,
			run: (*Session).setLevel, complete: func(*Session, []string) []string { return levels },
		})
}

// change makes a request that changes the program.
func (s *Session) change(ctx context.Context, request protocol.Request) (reply protocol.Reply, err error) {
	if s.past != nil {
		return s.branch(ctx, request)
	} else if err := s.sendBreakpoints(); err != nil {
		return reply, err
	}
	return s.live.call(request)
}

// edit is change for a command that stays where it is. done says what it has done, given the message that it took.
func (s *Session) edit(ctx context.Context, request protocol.Request, done func(taken string)) error {
	request.Goroutine = s.goroutine
	reply, err := s.change(ctx, request)
	if err == nil {
		done(reply.Text)
		_, err = s.report(ctx, reply)
	}
	return err
}

func (s *Session) set(ctx context.Context, args string) error {
	left, right, ok := cutAssignment(args)
	if !ok {
		return errUsage
	}
	target, err := parseExpr(left)
	if err != nil {
		return err
	}
	value, err := parseExpr(right)
	if err != nil {
		return err
	}
	if _, err := s.whole(ctx); err != nil {
		return err
	}
	return s.edit(ctx, protocol.Request{Op: protocol.Set, Expr: target, Value: value, Text: "set " + args}, func(string) {
		if reply, err := s.ask(ctx, protocol.Request{Op: protocol.Print, Expr: target}); err == nil { // the change may have moved its own target
			s.say("%s = %s", strings.TrimSpace(left), strings.Join(strings.Fields(reply.Text), " "))
		}
	})
}

// channelsToChange finds some channels.
func (s *Session) channelsToChange(ctx context.Context, names ...string) (channels []protocol.Object, err error) {
	if _, err := s.whole(ctx); err != nil {
		return nil, err
	}
	for _, name := range names {
		o, err := s.channelNamed(ctx, name)
		if err != nil {
			return nil, err
		}
		channels = append(channels, *o)
	}
	return channels, nil
}

func (s *Session) insert(ctx context.Context, args string) error {
	name, text := cutWord(args)
	if text == "" {
		return errUsage
	}
	value, err := parseExpr(text)
	if err != nil {
		return err
	}
	channels, err := s.channelsToChange(ctx, name)
	if err != nil {
		return err
	}
	request := protocol.Request{Op: protocol.Insert, Object: channels[0].Number, Value: value, Text: "insert " + args}
	return s.edit(ctx, request, func(string) { s.say("inserted %s into %s", text, name) })
}

// take reads the arguments of a command that names some channels, and perhaps a message of the first.
func (s *Session) take(ctx context.Context, args string, count int) (channels []protocol.Object, index int, err error) {
	words := strings.Fields(args)
	if len(words) < count || len(words) > count+1 {
		return nil, 0, errUsage
	}
	number, err := parseCount(strings.Join(words[count:], ""))
	if err != nil {
		return nil, 0, err
	}
	channels, err = s.channelsToChange(ctx, words[:count]...)
	return channels, number - 1, err
}

func (s *Session) extract(ctx context.Context, args string) error {
	channels, index, err := s.take(ctx, args, 1)
	if err != nil {
		return err
	}
	request := protocol.Request{Op: protocol.Extract, Object: channels[0].Number, Index: index, Text: "extract " + args}
	return s.edit(ctx, request, func(taken string) { s.say("extracted %s from %s", taken, objectName(channels[0])) })
}

func (s *Session) forward(ctx context.Context, args string) error {
	channels, index, err := s.take(ctx, args, 2)
	if err != nil {
		return err
	}
	from, to := channels[0], channels[1]
	request := protocol.Request{Op: protocol.Forward, Object: from.Number, Target: to.Number, Index: index, Text: "forward " + args}
	return s.edit(ctx, request, func(taken string) {
		s.say("forwarded %s from %s to %s", taken, objectName(from), objectName(to))
	})
}

func (s *Session) choose(ctx context.Context, args string) error {
	if s.level == protocol.FreeRun {
		return errors.New("nothing can be changed at the level free; choose another with 'level'")
	} else if _, err := s.whole(ctx); err != nil {
		return err
	}
	g, number, err := s.goroutineAndCount(ctx, args)
	if g == nil && err == nil {
		g, err = s.goroutineOr(ctx, "")
	}
	if err != nil {
		return err
	}
	request := protocol.Request{Op: protocol.Choose, Goroutine: g.Number, Index: -1}
	if number != "" {
		count, err := parseCount(number)
		if err != nil {
			return err
		}
		request.Index = count - 1
	}
	reply, err := s.change(ctx, request)
	if err != nil && !errors.Is(err, remote.ErrGone) {
		return fmt.Errorf("%s: %w", g.ID, err)
	}
	s.goroutine = g.Number
	if stopped, err := s.report(ctx, reply); stopped {
		return err
	}
	return s.overview(ctx)
}

func (s *Session) leaveRecording(ctx context.Context, _ string) error {
	if s.past == nil {
		return errors.New("the program is live already")
	}
	_, err := s.branch(ctx, protocol.Request{Op: protocol.Branch})
	return err
}

func (s *Session) setLevel(_ context.Context, name string) error {
	if name == "" {
		s.say("%s", levels[s.level])
		return nil
	}
	level := slices.Index(levels, name)
	if level < 0 {
		return fmt.Errorf("there is no such level; %s", filter.Suggest(name, levels))
	}
	s.level = protocol.Level(level)
	if s.past != nil && s.past.player != nil {
		if err := s.sendLevel(s.past.player); err != nil {
			return err
		}
	}
	if s.live != nil {
		return s.sendLevel(s.live)
	}
	return nil
}

func (s *Session) sendLevel(p *process) error {
	_, err := p.call(protocol.Request{Op: protocol.SetLevel, Level: s.level})
	return err
}
