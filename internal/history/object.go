package history

import (
	"cmp"
	"iter"
	"math"

	"github.com/ddgen/ddgen/logging/trace"
)

// An Object is a channel, a lock or anything else that events act on. Objects
// are comparable. The zero Object is none, and has only the methods Exists and Number.
type Object struct {
	process *Process
	number  uint64
}

// An objectRecord is what the scan learns of an object. A run may have many
// millions, so it is small and holds no pointers.
type objectRecord struct {
	creator     uint32 // the place of the goroutine that made or first touched it
	count       uint32 // among the objects that the creator made, or among those that it touched first
	declaration uint32 // 0 if the trace has lost its declaration
	nameSite    uint32 // the earliest use that spells a name
	uses        uint32 // records that need its State, or forever
	polls       uint32 // records that look at it and are not its events, or forever
	reach       uint32 // how far back in its Order an event may find its cause, or forever
	nameRank    uint8  // the higher, the earlier nameSite is
	foreign     bool
	usersOwn    bool // an operation in the user's code is on it
	observed    bool // the outcome of some event depends on its state
}

// forever is where the counts of an objectRecord stop.
const forever = math.MaxUint32

func (r *objectRecord) use() {
	if r.uses < forever {
		r.uses++
	}
}

// A declaration is the part of a Declare note that many objects share.
type declaration struct {
	capacity uint64
	site     uint32
	class    trace.Class
	touched  bool
}

// ObjectNumbered returns the object that has a number in the trace of p, or none for 0.
func (p *Process) ObjectNumbered(number uint64) Object {
	if number == 0 {
		return Object{}
	}
	return Object{p, number}
}

// Objects yields the objects of the process, in the order in which it met them.
func (p *Process) Objects() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for number, record := range p.objects.all() {
			if (record.declaration != 0 || record.uses != 0) && !yield(Object{p, number}) {
				return
			}
		}
	}
}

func (o Object) record() *objectRecord     { return o.process.objects.At(o.number) }
func (o Object) declaration() *declaration { return &o.process.declarations[o.record().declaration] }

// Exists reports whether o is an object rather than none.
func (o Object) Exists() bool { return o.number != 0 }

// Number returns the number that o has in its process's trace, or 0 for none.
func (o Object) Number() uint64 { return o.number }

// Process returns the process that o belongs to.
func (o Object) Process() *Process { return o.process }

// Class returns what o is, or 0 if the trace has lost that.
func (o Object) Class() trace.Class { return o.declaration().class }

// Capacity returns the size of a channel's buffer.
func (o Object) Capacity() uint64 { return o.declaration().capacity }

// Made reports whether the making of o was recorded. If not, o is a zero value
// such as a mutex, or uninstrumented code made it.
func (o Object) Made() bool { return o.record().declaration != 0 && !o.declaration().touched }

// Foreign reports whether any event, however late, shows that uninstrumented code also uses o.
func (o Object) Foreign() bool { return o.record().foreign }

// IsLibrary reports whether o is a library's own: the user's code did not make it, and has no operation on it.
func (o Object) IsLibrary() bool { return o.Site().Library && !o.record().usersOwn }

// Creator returns the goroutine that made o or touched it first, or nil if the trace has lost that.
func (o Object) Creator() *Goroutine {
	if o.record().declaration == 0 {
		return nil
	}
	return o.process.Goroutines[o.record().creator]
}

// Site returns where o was made, or else first used. It is never nil.
func (o Object) Site() *trace.Site {
	return o.process.site(cmp.Or(o.declaration().site, o.record().nameSite))
}
