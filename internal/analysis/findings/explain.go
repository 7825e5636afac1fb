package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxCases bounds the cases of a select, and the locks, that are explained.
const maxCases = 6

// An explanation is why a goroutine waits, and the lines beside its own that brought that about.
type explanation struct {
	*process
	waiter *history.Goroutine
	facts  []string
	causes []*trace.Site
}

func (p *process) explain(g *history.Goroutine) (facts []string, causes []*trace.Site) {
	x := &explanation{process: p, waiter: g}
	if g.Block.Site.Library {
		x.inLibrary()
	} else {
		x.inUserCode()
	}
	x.holdings()
	return x.facts, x.causes
}

func (x *explanation) inUserCode() {
	g := x.waiter
	if len(g.Block.Wants) == 0 {
		x.say("waits for ever, in a select with no cases")
	}
	for i, want := range g.Block.Wants {
		if i == maxCases {
			x.say("or takes one of %s", display.Count(len(g.Block.Wants)-i, "more case"))
			break
		}
		first := len(x.facts)
		x.want(want)
		if i > 0 {
			x.facts[first] = "or " + x.facts[first]
		}
		if len(g.Block.Wants) > 1 {
			x.causes = append(x.causes, want.Site)
			for j := first + 1; j < len(x.facts); j++ {
				x.facts[j] = "  " + x.facts[j]
			}
		}
	}
}

// holdings names the locks that the waiter holds. Those of libraries matter only if another goroutine waits for them.
func (x *explanation) holdings() {
	holds := slices.DeleteFunc(slices.Clone(x.info(x.waiter).holds), func(h hold) bool {
		own := waitsForLock(x.waiter) && x.waiter.Block.Wants[0].Object == h.lock
		return h.lock.IsLibrary() && (x.waits.awaited[h.lock] == nil || own)
	})
	for _, hold := range holds[:min(len(holds), maxCases)] {
		verb := map[trace.Kind]string{trace.Lock: "holds", trace.RLock: "holds a read lock on", trace.Once: "runs the function of"}[hold.Kind]
		x.say("%s %s since %s", verb, x.nameAt(hold.Site, hold.lock), x.at(hold.Site))
		if x.waits.awaited[hold.lock] != nil {
			x.causes = append(x.causes, hold.Site)
		}
	}
}

func (x *explanation) say(format string, args ...any) {
	x.facts = append(x.facts, fmt.Sprintf(format, args...))
}

// sayWhoDid says that the goroutine of ref did something there, which makes that line a cause. ref may be none.
func (x *explanation) sayWhoDid(ref history.Ref, what string) {
	if ref.Exists() {
		x.say("%s %s at %s", x.whoDid(ref), what, x.at(ref.Site))
		x.causes = append(x.causes, ref.Site)
	}
}

// another names g, and says so if it is not the waiter but has its name.
func (x *explanation) another(g *history.Goroutine) string {
	if g != x.waiter && x.who(g) == x.who(x.waiter) {
		return "another " + x.who(g)
	}
	return x.who(g)
}

// functionAt names the function that a site of the user's is in.
func (p *process) functionAt(site *trace.Site) string {
	name := display.Clip(site.Function, 48)
	if p.sources.isInLiteral(site) {
		return "a function in " + name
	}
	return name
}

// nameAt returns what the source calls o at a site.
func (a *analysis) nameAt(site *trace.Site, o history.Object) string {
	if site.Name != "" && site.Name != "reflect.Select" && (!site.Library || o.IsLibrary()) { // that site has the call's name, as its channels are data
		return display.Clip(site.Name, 48)
	}
	return a.names.Object(o)
}

// describeAt is [display.Names.Describe] with the name that a site uses.
func (a *analysis) describeAt(site *trace.Site, o history.Object) string {
	return a.nameAt(site, o) + strings.TrimPrefix(a.names.Describe(o), a.names.Object(o))
}

func (x *explanation) want(want history.Want) {
	switch {
	case !want.Object.Exists() && (want.Kind == trace.Send || want.Kind == trace.Recv):
		x.say("%s %s, which is nil", channelVerbs[want.Kind], display.Clip(want.Site.Name, 48))
	case x.waits.awaited[want.Object] == nil:
		x.say("waits %s", x.names.Want(want))
	case want.Kind == trace.Send, want.Kind == trace.Recv:
		x.say("%s %s", channelVerbs[want.Kind], x.describeAt(want.Site, want.Object))
		x.channel(want)
	case isLocking(want.Kind):
		x.lock(want)
	case want.Kind == trace.Wait:
		x.group(want)
	case want.Kind == trace.CondWake:
		x.cond(want)
	default:
		x.say("waits %s", x.names.Want(want))
	}
}

var channelVerbs = map[trace.Kind]string{trace.Send: "sends on", trace.Recv: "receives from"}

// whereabouts says what became of g, to follow its name.
func (p *process) whereabouts(g *history.Goroutine) string {
	switch liveness := p.info(g).liveness; {
	case g.Block != nil && waitsForUser(g):
		return "is blocked at " + p.at(g.Block.Site)
	case g.Block != nil && !g.IsLibrary():
		return "has returned"
	case g.Block != nil:
		return "waits at " + p.names.Inner(g.Block.Site)
	case liveness != exited && p.seesAll() && liveness != parked:
		return "is still running"
	case liveness != exited:
		return "is in uninstrumented code"
	case g.Last.Kind == trace.Quit || g.Origin == history.Main:
		return "has returned"
	}
	return "has ended"
}

func (x *explanation) lock(want history.Want) {
	state, name := x.walk.State(want.Object), x.nameAt(want.Site, want.Object)
	holders := state.Holders()
	switch {
	case len(holders) == 0:
		x.say("wants %s, held by uninstrumented code", name)
		return
	case want.Kind == trace.RLock && !state.Holder.Exists():
		x.say("wants to read-lock %s, behind a waiting writer%s", name, x.writerOf(want.Object))
		return
	}
	holder := x.stuckHolder(holders)
	if x.hasReturned(holder) {
		x.returnedHolder(name, holder)
		return
	}
	who, how := x.another(holder.Goroutine), "held"
	if holder.Goroutine == x.waiter {
		who = "itself"
	}
	switch holder.Kind {
	case trace.RLock:
		how = "held for reading"
	case trace.Once:
		how = "being run"
	}
	if len(holders) > 1 {
		who += " and " + display.Count(len(holders)-1, "other")
	}
	x.say("wants %s, %s by %s", name, how, who)
	if holder.Goroutine.Block == nil || !waitsForUser(holder.Goroutine) {
		x.say("%s took it at %s and %s", x.whoDid(holder), x.at(holder.Site), x.whereabouts(holder.Goroutine))
	}
	x.causes = append(x.causes, holder.Site)
}

// stuckHolder prefers a holder that is stuck or gone, since the others would let go.
func (x *explanation) stuckHolder(holders []history.Ref) history.Ref {
	return cmp.Or(firstWhere(holders, func(h history.Ref) bool { return !x.info(h.Goroutine).liveness.canGoOn() || x.hasReturned(h) }), holders[0])
}

// lateFor returns a goroutine that owes a WaitGroup a Done and cannot go on, or nil.
func (x *explanation) lateFor(want history.Want) *history.Goroutine {
	owing, _ := x.blockersOf(operation{want.Kind, want.Object})
	return firstWhere(owing, func(g *history.Goroutine) bool { return !x.info(g).liveness.canGoOn() })
}

func (x *explanation) writerOf(lock history.Object) string {
	if g := firstWhere(x.Goroutines, func(g *history.Goroutine) bool { return waitsTo(g, trace.Lock) && g.Block.Wants[0].Object == lock }); g != nil {
		return ", " + x.who(g)
	}
	return ""
}

func (x *explanation) group(want history.Want) {
	x.say("waits for %s, whose counter is %d", x.nameAt(want.Site, want.Object), x.walk.State(want.Object).Counter)
	if late := x.lateFor(want); late != nil {
		x.say("%s, started at %s, has not called Done and %s", x.who(late), x.at(late.Site), x.whereabouts(late))
		if late.Block != nil {
			return
		}
		x.causes = append(x.causes, late.Site)
	}
	x.sayWhoDid(x.waits.awaited[want.Object].uses(trace.Add).latest, "last added to it")
}

func (x *explanation) cond(want history.Want) {
	x.say("waits for a signal on %s", x.nameAt(want.Site, want.Object))
	object := x.waits.awaited[want.Object]
	signal, woken := object.uses(trace.Signal).latest, object.uses(trace.CondWake).latest
	switch {
	case !signal.Exists():
		x.say("nobody was seen signalling it")
		return
	case woken.Exists() && woken.Goroutine != x.waiter && signal.Kind == trace.Signal:
		x.say("its last signal, by %s at %s, came too early or woke another waiter", x.whoDid(signal), x.at(signal.Site))
	default:
		x.say("its last %s, by %s at %s, came before this wait began", signal.Kind, x.whoDid(signal), x.at(signal.Site))
	}
	x.causes = append(x.causes, signal.Site)
}
