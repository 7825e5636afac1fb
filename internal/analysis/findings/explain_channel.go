package findings

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

func (x *explanation) channel(want history.Want) {
	object := x.waits.awaited[want.Object]
	switch class := want.Object.Class(); {
	case x.info(x.waiter).liveness == runnable:
	case class == trace.ClassContext:
		x.say("nobody cancelled that context, and it has no deadline")
		x.causes = append(x.causes, want.Object.Site())
	case class == trace.ClassTimer:
		x.sayWhoDid(object.uses(trace.Recv).latest, "took its last firing")
		x.sayWhoDid(object.uses(trace.Stop).latest, "stopped it")
	default:
		if token := x.tokenIn(operation{want.Kind, want.Object}); token.Exists() {
			x.say("%s filled it at %s and %s", x.another(token.Goroutine), x.at(token.Site), x.whereabouts(token.Goroutine))
			x.causes = append(x.causes, token.Site)
		} else {
			x.peers(want, object)
		}
	}
}

// peers says why the other side of a channel will not come.
func (x *explanation) peers(want history.Want, object *awaited) {
	role, never := "receiver", "nobody was seen receiving from it"
	if want.Kind == trace.Recv {
		role, never = "sender", "nobody was seen sending on it or closing it"
	}
	seen := object.uses(counterparts[want.Kind])
	peers, last := seen.refs, seen.latest
	left := x.leftBy(want)
	if left.Exists() && len(peers) == 0 {
		peers = []history.Ref{left}
	}
	if left.Exists() && !waitsForLock(left.Goroutine) { // one that is only held up has not left
		which := "its only " + role
		if len(peers) > 1 {
			which = "its last " + role
		}
		x.say("%s, %s, left by %s at %s", which, x.whoDid(left), caseName(left), x.at(left.Site))
		x.causes = append(x.causes, left.Site, x.sources.selectOf(left.Site))
		return
	}
	if !last.Exists() && len(peers) > 0 {
		last = peers[len(peers)-1]
	}
	switch {
	case len(peers) == 0:
		x.say("%s", never)
		if maker := want.Object.Creator(); want.Object.Made() && maker != x.waiter {
			x.say("%s, which made it, %s", x.who(maker), x.whereabouts(maker))
		}
		return
	case len(peers) == 1 && last.Goroutine == x.waiter:
		x.say("it is itself the only %s seen, at %s", role, x.at(last.Site))
	case len(peers) == 1 && seen.total == 0:
		x.say("its only %s, %s, %s", role, x.whoDid(last), x.whereabouts(last.Goroutine))
	case len(peers) == 1:
		verb := map[trace.Kind]string{trace.Send: "took", trace.Recv: "sent"}[want.Kind]
		x.say("its only %s, %s, %s %s at %s and %s", role, x.whoDid(last), verb, display.Count(seen.total, "value"),
			x.at(last.Site), x.whereabouts(last.Goroutine))
	default:
		x.say("the last of its %s, %s at %s, %s", display.Count(len(peers), role), x.whoDid(last), x.at(last.Site),
			x.whereabouts(last.Goroutine))
	}
	if seen.total > 0 {
		x.causes = append(x.causes, last.Site)
	}
	if want.Kind == trace.Recv && x.info(last.Goroutine).liveness == exited && strings.Contains(want.Site.Source, "range ") {
		x.say("nobody closed it")
	}
	if stop := x.waits.stops[last.Goroutine.Site]; last.Goroutine.Origin == history.Fired && stop.Exists() {
		x.say("%s stopped a timer of %s at %s, before it could fire", x.whoDid(stop), x.at(last.Goroutine.Site), x.at(stop.Site))
		x.causes = append(x.causes, stop.Site, last.Goroutine.Site)
	}
}

// leftBy returns the case that the other side of a channel last took instead, if there is one.
func (p *process) leftBy(want history.Want) history.Ref {
	object := p.waits.awaited[want.Object]
	if left := object.left[counterparts[want.Kind]]; left.Exists() {
		return left
	}
	if object.uses(counterparts[want.Kind]).total > 0 {
		return history.Ref{}
	}
	// A select that did not have to wait leaves no list of its cases, but their sites are in the trace.
	cases := slices.DeleteFunc(slices.Clone(p.Sites()), func(site *trace.Site) bool {
		return site == want.Site || site.Library || !isCase(site) || site.Name != want.Object.Name() && site.Name != want.Site.Name ||
			kindOfCase(site) != counterparts[want.Kind]
	})
	passedOver := func(taken history.Ref) bool {
		return taken.Exists() && slices.ContainsFunc(cases, func(site *trace.Site) bool {
			return site != taken.Site && site.Function == taken.Site.Function && site.Package == taken.Site.Package &&
				!p.sources.inDifferentSelects(site, taken.Site)
		})
	}
	if passedOver(object.next) {
		return object.next
	}
	var only history.Ref
	for _, g := range p.Goroutines {
		if own := p.info(g); own.mayHold.has(p.waits.bitOf(want.Object, g)) && passedOver(own.choice) {
			if only.Exists() {
				return history.Ref{} // each may have had a channel of its own
			}
			only = own.choice
		}
	}
	return only
}

// kindOfCase returns Send or Recv for the site of a select's case, or 0 if its line does not tell.
func kindOfCase(site *trace.Site) trace.Kind {
	line, channel := strings.ReplaceAll(site.Source, " ", ""), strings.ReplaceAll(site.Name, " ", "")
	sends, receives := strings.Contains(line, "case"+channel+"<-"), strings.Contains(line, "<-"+channel+":")
	switch {
	case sends && !receives:
		return trace.Send
	case receives && !sends:
		return trace.Recv
	}
	return 0
}

func caseName(taken history.Ref) string {
	switch name := taken.Site.Name; {
	case taken.Kind == trace.Default:
		return "the default case"
	case strings.Contains(taken.Site.Source, "time.After(") || strings.HasSuffix(name, ".C"):
		return "the timeout case"
	case name != "":
		return "the " + display.Clip(name, 48) + " case"
	}
	return "another case"
}
