package findings

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// inLibrary explains a wait in a library, in terms of the user's call.
func (x *explanation) inLibrary() {
	g, site := x.waiter, x.waiter.Block.Site
	if lent := x.loans.lentBy(g); lent != nil {
		x.say("got a response, and nobody closed its body or read it to the end")
		x.say("a goroutine and a connection wait for that (%s)", x.names.Inner(site))
		return
	}
	// A timer or a context is seldom what a select is there for.
	wants := slices.DeleteFunc(slices.Clone(g.Block.Wants), func(want history.Want) bool { return !want.Object.Exists() })
	slices.SortStableFunc(wants, func(a, b history.Want) int { return cmp.Compare(wantRank(a), wantRank(b)) })
	if waitsForUser(g) {
		x.say("in %s, waits %s (%s)", x.names.Callee(site), x.libraryWords(wants), x.names.Inner(site))
	} else {
		x.say("started by this call, waits %s (%s)", x.libraryWords(wants), x.names.Inner(site))
	}
	switch lent := x.loansBefore(g); {
	case len(lent) > 0:
		x.borrowers(lent)
	case len(wants) == 0 || x.waits.awaited[wants[0].Object] == nil:
	case isLocking(wants[0].Kind):
		x.libraryLock(wants[0])
	case wants[0].Kind == trace.Wait:
		x.libraryGroup(wants[0])
	default:
		x.otherUser(wants)
	}
	for _, want := range wants {
		if want.Object.Class() == trace.ClassContext && makerOf(want.Object) == byUser && x.info(g).liveness == stuck {
			x.say("or for the context made at %s to be cancelled", x.at(want.Object.Site()))
			x.causes = append(x.causes, want.Object.Site())
		}
	}
}

func wantRank(want history.Want) int {
	switch class := want.Object.Class(); {
	case class == trace.ClassTimer || class == trace.ClassContext:
		return 2
	case want.Object.IsLibrary():
		return 1
	}
	return 0
}

// libraryWords returns what the waiter waits for, to follow the word "waits". The first of wants is the most telling.
func (x *explanation) libraryWords(wants []history.Want) string {
	site := x.waiter.Block.Site.Actual()
	if len(wants) == 0 && len(x.waiter.Block.Wants) == 0 {
		return "for ever"
	}
	if len(wants) == 0 {
		return x.names.Want(x.waiter.Block.Wants[0])
	}
	want, name := wants[0], x.nameAt(wants[0].Site, wants[0].Object)
	if !want.Object.IsLibrary() {
		name = x.names.Describe(want.Object)
	}
	switch words := display.LibraryWait(site.Package, site.Function); {
	case want.Kind == trace.Once:
		return "for the function of " + name
	case isLocking(want.Kind):
		return "to lock " + name
	case words != "":
		return words
	case want.Kind == trace.Wait:
		return "for " + name
	case want.Kind == trace.CondWake:
		return "for a signal on " + name
	case want.Kind != trace.Send && want.Kind != trace.Recv:
		return x.names.Want(want)
	}
	words := map[trace.Kind]string{trace.Send: "to send on ", trace.Recv: "to receive from "}[want.Kind] + name
	if len(wants) > 1 {
		words += ", or for " + display.Count(len(wants)-1, "other case")
	}
	return words
}

// maxBorrowers bounds the places at which loans were taken that an explanation lists.
const maxBorrowers = 3

func (x *explanation) borrowers(lent []*loan) {
	type place struct {
		position string
		isWaiter bool
	}
	groups := display.Fold(lent, func(l *loan) place { return place{history.Position(l.Site), l.Goroutine == x.waiter} })
	for i, group := range groups {
		first, count := group[0], "one"
		if i == maxBorrowers {
			x.say("more were taken in %s", display.Count(len(groups)-i, "other place"))
			break
		}
		if len(group) > 1 {
			count = display.Number(len(group))
		}
		took := " took " + count + " at " + x.at(first.Site) + " (" + x.names.Callee(first.Site) + ")"
		if !first.pool.Exists() {
			took = " holds " + count + " in the open body of the response at " + x.at(first.Site)
		}
		if first.Goroutine == x.waiter {
			x.say("this goroutine%s and has not given it back", took)
		} else {
			x.say("%s%s and %s", x.another(first.Goroutine), took, x.whereabouts(first.Goroutine))
		}
		x.causes = append(x.causes, first.Site)
	}
}

func (x *explanation) libraryLock(want history.Want) {
	holders := x.walk.State(want.Object).Holders()
	if len(holders) == 0 {
		return
	}
	holder := x.stuckHolder(holders)
	if holder.Goroutine == x.waiter {
		x.say("it holds that itself, in its call of %s at %s", x.names.Callee(holder.Site), x.at(holder.Site))
	} else {
		x.say("%s took that at %s and %s", x.another(holder.Goroutine), x.at(holder.Site), x.whereabouts(holder.Goroutine))
	}
	x.causes = append(x.causes, holder.Site)
}

func (x *explanation) libraryGroup(want history.Want) {
	if late := x.lateFor(want); late != nil {
		x.say("%s has not finished and %s", x.another(late), x.whereabouts(late))
	}
}

// otherUser names a call of the user's, by another goroutine, that did what the waiter now needs. Failing
// that it names the last call to use the same part of the library, or the one that made the object.
func (x *explanation) otherUser(wants []history.Want) {
	for _, want := range wants {
		object := x.waits.awaited[want.Object]
		if object == nil {
			continue
		}
		if last := object.uses(counterparts[want.Kind]).latest; last.Exists() && last.Site.HasUserFrame() && last.Goroutine != x.waiter {
			x.say("%s was last at the other side, at %s, and %s", x.another(last.Goroutine), x.at(last.Site), x.whereabouts(last.Goroutine))
			x.causes = append(x.causes, last.Site)
			return
		}
	}
	if before := x.waits.callBefore[x.waiter]; before.Exists() {
		x.say("%s last used it, at %s (%s), and %s", x.another(before.Goroutine), x.at(before.Site), x.names.Callee(before.Site), x.whereabouts(before.Goroutine))
		x.causes = append(x.causes, before.Site)
	} else if o := wants[0].Object; o.Made() && o.Site().HasUserFrame() && o.Creator() != x.waiter {
		x.say("%s made it at %s and %s", x.another(o.Creator()), x.at(o.Site()), x.whereabouts(o.Creator()))
		x.causes = append(x.causes, o.Site())
	}
}
