package history

import (
	"cmp"
	"math"
	"slices"

	"github.com/ddgen/ddgen/internal/base/ids"
	"github.com/ddgen/ddgen/logging/trace"
)

// A scanner makes the first pass over a trace, one goroutine after another.
// It learns who is who, and how long a walk must remember each object's events.
type scanner struct {
	*Process
	declarationNumbers map[declaration]uint32
	starts             []start
	siteUses           []siteUse    // by number
	call               *trace.Site  // under which the latest event happened, or nil
	turns              []turn       // of the goroutine being read
	cursor             trace.Cursor // one for all goroutines, which may be millions
}

// A start is a Start event that names an object, whose class may not be known yet.
type start struct {
	goroutine     *Goroutine
	object, order uint64
}

func (p *Process) scan() error {
	p.numbered.Limit, p.objects.Limit = uint64(p.Trace.Size), uint64(p.Trace.Size)
	p.declarations = []declaration{{}}
	p.qualified = map[qualifiedName]string{}
	p.readSites()
	p.readCalls()
	s := scanner{Process: p, declarationNumbers: map[declaration]uint32{}, siteUses: make([]siteUse, len(p.sites))}
	if err := s.readFirstEpoch(); err != nil {
		return err
	}
	for number := range p.Trace.Goroutines() {
		if err := s.read(p.goroutine(number)); err != nil {
			return err
		}
	}
	s.listSites()
	s.placeStarts()
	s.countAdopted()
	return nil
}

// goroutine returns the goroutine of that number, which it adds if it is new.
func (p *Process) goroutine(number uint64) *Goroutine {
	slot := p.numbered.At(number)
	if *slot == nil {
		*slot = &Goroutine{Process: p, Site: noSite, number: number, place: uint32(len(p.Goroutines))}
		p.Goroutines = append(p.Goroutines, *slot)
		if number == 1 {
			(*slot).Origin = Main
		}
	}
	return *slot
}

func (s *scanner) read(g *Goroutine) error {
	var counts creations
	var block trace.Record // the latest record, if that is a Block
	cursor := &s.cursor
	*cursor = *s.Trace.Cursor(g.number)
	for r := cursor.Next(); r != nil; r = cursor.Next() {
		if r.Kind != trace.Parent && r.Kind != trace.Fault && !IsIncidental(r.Kind) {
			block.Kind = 0
		}
		s.useSite(r)
		s.readOrigin(g, r, &counts)
		switch r.Kind {
		case trace.Quit:
			s.Quit = new(int(r.Value))
		case trace.TestEnd:
			g.Failed = r.Value == 1
		case trace.Parent:
			if g.Origin == Adopted && r.Value > 0 && uint64(r.Value) != g.number {
				g.Parent = s.goroutine(uint64(r.Value))
			}
		case trace.Finalizer:
			g.finalizes = true
		case trace.Follows:
			s.cite(r.Cause)
		case trace.Fault:
			s.scanFault(g, r)
		case trace.Vector:
			s.liveVectors = true
		case trace.Block:
			waits := append(block.Waits[:0], r.Waits...)
			block = *r
			block.Waits = waits
		case trace.AwaitRead, trace.AwaitWrite, trace.AwaitExit, trace.AwaitSignal:
			block = blockOf(r)
		}
		s.scanPipe(g, r)
		if r.Kind.IsEvent() {
			s.event(g, r)
		}
		if r.Kind.IsNetwork() {
			s.scanSocket(g, r)
		}
	}
	if block.Kind == trace.Block && !s.Trace.Stopped { // or else nobody knows how long it waited
		g.Block = s.lastBlock(&block)
		s.see(g, g.Events, g.Block.Site)
	}
	s.keepTurns(g)
	return cursor.Err()
}

// creations counts what one goroutine has brought into being so far. Ids are made of these counts.
type creations struct {
	spawned, spawnedByLibraries uint32
	objects                     [ids.NumSeries]uint32
}

// readOrigin takes from a record of g what it says of where a goroutine or an object comes from.
func (s *scanner) readOrigin(g *Goroutine, r *trace.Record, counts *creations) {
	switch {
	case r.Kind == trace.Start:
		s.start(g, r)
	case r.Kind == trace.Go && s.site(r.Site).Library:
		counts.spawnedByLibraries++
		s.spawn(g, r, counts.spawnedByLibraries)
	case r.Kind == trace.Go:
		counts.spawned++
		s.spawn(g, r, counts.spawned)
	case r.Kind == trace.Declare:
		s.declare(g, r, &counts.objects[ids.SeriesOf(r.Flags&trace.Foreign == 0, s.site(r.Site).Library)])
	}
}

func (s *scanner) start(g *Goroutine, r *trace.Record) {
	if r.Seq != 0 {
		return
	}
	g.GoID, g.label = r.Value, string(r.Payload)
	g.begun = r.Epoch >= s.Trace.Horizon
	if g.Site == noSite {
		g.Site = s.site(r.Site)
	}
	if r.Object != 0 && g.Origin != Main {
		s.starts = append(s.starts, start{g, r.Object, r.Order})
	}
	if r.Flags&trace.Foreign != 0 && g.Origin == Orphaned {
		g.Origin = Adopted
	}
}

func (s *scanner) spawn(parent *Goroutine, r *trace.Record, count uint32) {
	if r.Value <= 0 || uint64(r.Value) == parent.number {
		return
	}
	if child := s.goroutine(uint64(r.Value)); child.Origin == Orphaned {
		child.Origin, child.Parent, child.count, child.spawn, child.Site = Spawned, parent, countAt(parent, r, count), r.Seq, s.site(r.Site)
	}
}

func (s *scanner) declare(g *Goroutine, r *trace.Record, count *uint32) {
	record := s.objects.At(r.Object)
	if r.Object == 0 || record.declaration != 0 {
		return
	}
	declared := declaration{capacity: r.Order, site: r.Site, class: trace.Class(r.Value), touched: r.Flags&trace.Foreign != 0}
	number := s.declarationNumbers[declared]
	if number == 0 {
		number = uint32(len(s.declarations))
		s.declarations, s.declarationNumbers[declared] = append(s.declarations, declared), number
	}
	*count++
	record.creator, record.count, record.declaration = g.place, countAt(g, r, *count), number
}

func (s *scanner) event(g *Goroutine, r *trace.Record) {
	site := s.site(r.Site)
	s.noteCall(g, r, site)
	g.Events, g.Last = r.Seq+1, Ref{Goroutine: g, Seq: r.Seq, Kind: r.Kind, Site: site}
	g.panicked = r.Flags&trace.Panicked != 0
	if r.Kind == trace.End {
		s.endTurn(r.Seq)
	} else if r.Kind != trace.Start || g.Origin == Adopted {
		s.see(g, r.Seq, site)
	}
	if r.Cause.Object != r.Object {
		s.cite(r.Cause)
	}
	s.namesWriters = s.namesWriters || namesWriter(r)
	for number := range r.Observed() {
		polled := s.objects.At(number)
		polled.polls, polled.observed = min(polled.polls, forever-1)+1, true
	}
	if r.Object == 0 {
		return
	}
	if s.backlogs != nil && s.backlogs[r.Object] != nil {
		s.backlogs[r.Object].add(r)
	}
	record := s.objects.At(r.Object)
	record.use()
	record.usersOwn = record.usersOwn || !site.Library
	record.observed = record.observed || r.Kind == trace.Load || r.Kind == trace.Len || r.Kind == trace.Busy || r.Kind == trace.Wait
	record.foreign = record.foreign || r.Flags&(trace.Foreign|trace.Unsure) != 0
	if r.Cause.Object == r.Object && r.Cause.Order < r.Order {
		record.reach = max(record.reach, uint32(min(r.Order-r.Cause.Order, forever)))
	}
	if r.Kind != trace.Start {
		s.offerName(record, r.Site, r.Order)
	}
}

// see notes that g itself has come to a site, with its event seq or to wait for that.
func (s *scanner) see(g *Goroutine, seq uint64, site *trace.Site) {
	if g.Site.Library && g.Origin != Main {
		s.noteTurn(seq, site)
	}
	if site.Function != "" && site.HasUserFrame() && (g.seenAt == nil || g.seenAt.Library && !site.Library) {
		g.seenAt = site
	}
}

// cite notes that a record which is not on the cause's object names it.
func (s *scanner) cite(cause trace.Ref) {
	if cause.Object != 0 {
		cited := s.objects.At(cause.Object)
		cited.use()
		cited.reach = forever
	}
}

// offerName notes a use of an object, whose place among its events is order.
func (s *scanner) offerName(record *objectRecord, site uint32, order uint64) {
	rank := math.MaxUint8 - uint8(min(order, math.MaxUint8-1))
	offered, held := s.site(site), s.site(record.nameSite)
	if offered.Name == "" || offered.Library && !held.Library && record.nameSite != 0 {
		return
	}
	if rank > record.nameRank || held.Library && !offered.Library {
		record.nameSite, record.nameRank = site, rank
	}
}

func (s *scanner) lastBlock(r *trace.Record) *Block {
	block := new(Block)
	block.read(s.Process, r)
	for _, want := range r.Waits {
		if want.Object != 0 {
			record := s.objects.At(want.Object)
			record.uses = forever // its final state tells whether the wait could end
			record.usersOwn = record.usersOwn || !block.Site.Library
			s.offerName(record, cmp.Or(want.Site, r.Site), math.MaxUint64)
		}
	}
	return block
}

// placeStarts finds the goroutines of tests and timers, and counts them in the order of their object.
func (s *scanner) placeStarts() {
	slices.SortStableFunc(s.starts, func(a, b start) int { return cmp.Compare(a.order, b.order) })
	s.testRuns = map[string]uint32{}
	firings := map[uint64]uint32{}
	for _, start := range s.starts {
		g, object := start.goroutine, s.ObjectNumbered(start.object)
		switch {
		case object.Class() == trace.ClassTests && g.label != "":
			s.testRuns[g.label]++
			g.Origin, g.count = Test, s.testRuns[g.label]
			g.turns = nil // a test goes by its name throughout
		case object.Class() == trace.ClassTimer && g.Origin != Spawned:
			firings[start.object]++
			g.Origin, g.timer, g.count = Fired, start.object, firings[start.object]
			if g.Site == noSite {
				g.Site = object.Site()
			}
		}
	}
}

// countAdopted counts the Adopted goroutines of each parent, and those with none by their starter.
func (s *scanner) countAdopted() {
	type family struct {
		parent  *Goroutine
		starter string
	}
	counts := map[family]uint32{}
	for _, g := range s.Goroutines {
		if g.Origin == Adopted {
			key := family{parent: g.Parent}
			if g.Parent == nil {
				key.starter = ids.Starter(g.label)
			}
			counts[key]++
			g.count = counts[key]
		}
	}
}
