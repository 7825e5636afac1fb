package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
	"github.com/ddgen/ddgen/logging/trace"
)

// This file puts operations into words.

// verbs has what an operation does, with %s for its object.
var verbs = map[trace.Kind]string{
	trace.Start: "begin", trace.End: "end", trace.Go: "start %s", trace.Make: "make %s", trace.Close: "close %s", trace.Default: "take the default",
	trace.Lock: "lock %s", trace.Unlock: "unlock %s", trace.RLock: "read-lock %s", trace.RUnlock: "read-unlock %s", trace.Busy: "find %s locked",
	trace.Add: "add to %s", trace.Done: "count down %s", trace.Wait: "pass %s", trace.CondWait: "wait on %s", trace.CondWake: "wake from %s",
	trace.Signal: "signal %s", trace.Broadcast: "broadcast on %s", trace.Once: "enter %s", trace.OnceDone: "leave %s",
	trace.Load: "load %s", trace.Store: "store to %s", trace.Now: "read the clock", trace.Sleep: "sleep", trace.Cancel: "cancel %s",
	trace.Call: "enter %s", trace.Return: "return from %s", trace.Mark: "mark %s", trace.Quit: "end the program",
	trace.NetRead: "read from a connection", trace.NetWrite: "write to a connection", trace.NetAccept: "accept a connection",
	trace.NetDial: "dial", trace.NetConnect: "connect", trace.NetListen: "listen", trace.NetClose: "close a connection",
	trace.Parallel: "go parallel", trace.Resume: "resume its test", trace.Join: "join its subtest", trace.TestEnd: "end its test",
}

// phrase returns what follows "about to".
func phrase(o protocol.Operation) string {
	name, message := cmp.Or(o.Name, "it"), ""
	if o.Message != "" {
		message = " " + o.Message
	}
	at, _ := cmp.Or(o.Inner, o.Site).Decode()
	switch verb, known := verbs[o.Kind]; {
	case o.Kind.Action(at.Operation) != o.Kind.String():
		return "call " + display.Clean(at.Operation) + " on " + name
	case protocol.IsTransfer(o.Kind) && o.Object == 0 && o.Name == "":
		return "select"
	case o.Kind == trace.Send:
		return "send" + message + " on " + name
	case o.Kind == trace.Recv && o.Closed:
		return "find " + name + " closed"
	case o.Kind == trace.Recv:
		return "receive" + message + " from " + name
	case known:
		return strings.Replace(verb, "%s", name, 1)
	}
	return strings.TrimSpace("do " + o.Kind.String() + " " + o.Name)
}

// callee returns what the user's call at a site calls, such as http.Get.
func callee(call site.Text) string {
	at, _ := call.Decode()
	return at.Name
}

// activity says what a goroutine does. Of one in a library it names the call, and what it waits for there.
func (c *Console) activity(g protocol.Goroutine) string {
	if g.Inner == "" {
		return ownActivity(g)
	}
	in, awaited := "in "+callee(g.Site), ""
	if inner, _ := g.Inner.Decode(); len(g.Options) > 0 && mayWait(g.Options) {
		awaited = display.LibraryWait(inner.Package, inner.Function)
	}
	switch {
	case c.unfolded:
		return in + " (" + debugengine.FormatPosition(g.Inner) + "), " + ownActivity(g)
	case g.State == protocol.Before && len(g.Options) > 0 && g.Options[0].Begins:
		return "calling " + callee(g.Site)
	case awaited != "":
		return in + ", waiting " + awaited
	}
	return in + ", " + ownActivity(g)
}

// mayWait reports whether an operation is one in which a library waits for what it is there for, and not for a mere lock.
func mayWait(options []protocol.Operation) bool {
	first, last := options[0].Kind, options[len(options)-1].Kind
	return first == trace.Wait || first == trace.CondWake || protocol.IsTransfer(first) && last != trace.Default
}

func ownActivity(g protocol.Goroutine) string {
	lead := "about to "
	switch g.State {
	case protocol.Running:
		return "running"
	case protocol.Outside:
		return "in uninstrumented code (" + g.Status + ")"
	case protocol.After:
		return "just did " + phrase(g.Latest)
	case protocol.Blocked:
		lead = "waiting to "
	}
	switch {
	case len(g.Options) == 0:
		return "waiting for ever"
	case len(g.Options) == 1 && g.State == protocol.Blocked && g.Options[0].Kind == trace.Sleep:
		return "sleeping"
	case len(g.Options) == 1 || !protocol.IsTransfer(g.Options[0].Kind): // TryLock has its two outcomes
		return lead + phrase(g.Options[0])
	}
	var cases []string
	for i, option := range g.Options {
		if !protocol.IsTransfer(option.Kind) {
			cases = append(cases, "or "+phrase(option))
		} else {
			cases = append(cases, fmt.Sprintf("(%d) %s", i+1, phrase(option)))
		}
	}
	return lead + "select: " + strings.Join(cases, ", ")
}
