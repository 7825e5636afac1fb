package history

import (
	"slices"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/ids"
)

// An id is its process's id, a slash, and what package ids spells, or else one of
//
//	main@7  the event of main whose Seq is 7
//	lost.9  a goroutine whose origin the trace has lost; lost:9 for an object

// ID returns the goroutine's id, which is unique in the run and holds from run to run.
func (g *Goroutine) ID() string {
	if g.id != "" {
		return g.id
	}
	// A spawn chain may be very deep, and in a damaged trace a circle. Each link
	// gets a fallback first, which also stops the climb when it comes round.
	var chain []*Goroutine
	for link := g; link != nil && link.id == ""; link = link.namedAfter() {
		link.id = link.Process.ID + "/lost." + strconv.FormatUint(link.number, 10)
		chain = append(chain, link)
	}
	for _, link := range slices.Backward(chain) {
		if link.Origin != Orphaned && (link.Origin != Spawned || link.count != uncounted) {
			link.id = link.Process.ID + "/" + link.path()
		}
	}
	return g.id
}

// namedAfter returns the goroutine whose id g's is made from, or nil.
func (g *Goroutine) namedAfter() *Goroutine {
	switch g.Origin {
	case Spawned, Adopted:
		return g.Parent
	case Fired:
		return g.Timer().Creator()
	}
	return nil
}

func (g *Goroutine) path() string {
	switch n := int(g.count); {
	case g.Origin == Main:
		return ids.Main
	case g.Origin == Test:
		return ids.Test(g.label, n)
	case g.Origin == Fired:
		return ids.Child(g.Process.Local(g.Timer().ID()), n)
	case g.Origin == Spawned && g.Site.Library:
		return ids.LibraryChild(g.Process.Local(g.Parent.id), n)
	case g.Origin == Spawned:
		return ids.Child(g.Process.Local(g.Parent.id), n)
	case g.Parent != nil:
		return ids.Adopted(g.Process.Local(g.Parent.id), n)
	default:
		return ids.Parentless(g.label, n)
	}
}

// Local returns an id of p without the part that names p.
func (p *Process) Local(id string) string { return id[len(p.ID)+1:] }

// ID returns the object's id, which is unique in the run and holds from run to run.
func (o Object) ID() string { return string(o.AppendID(nil)) }

// AppendID appends the object's id to text.
func (o Object) AppendID(text []byte) []byte {
	creator := o.Creator()
	if creator == nil || o.record().count == uncounted {
		return strconv.AppendUint(append(append(text, o.process.ID...), "/lost:"...), o.number, 10)
	}
	return ids.AppendObject(append(text, creator.ID()...), ids.SeriesOf(o.Made(), o.Site().Library), int(o.record().count))
}

// ID returns the event's id, which is unique in the run and holds from run to run.
func (r Ref) ID() string { return string(r.AppendID(nil)) }

// AppendID appends the event's id to text.
func (r Ref) AppendID(text []byte) []byte {
	return strconv.AppendUint(append(append(text, r.Goroutine.ID()...), '@'), r.Seq, 10)
}
