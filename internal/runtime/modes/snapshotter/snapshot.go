package snapshotter

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// A Snapshot is a global state. It shares no memory with the model. Sites are numbers for [goroutine.SiteText].
type Snapshot struct {
	Number                         uint64
	Algorithm, Trigger             string
	Control                        map[algorithm.Kind]int
	Regions                        int
	Pause                          time.Duration
	Halted, Terminated, Deadlocked bool
	Goroutines                     []Goroutine // those alive at the cut, by number
	Transit                        []Message   // by channel, oldest first
}

// A Goroutine is the state of a goroutine at the cut.
type Goroutine struct {
	Number, Cut      uint64
	Start, Site      uint32
	Entry            uint32 // if a library started it, the first site of the user's that it came to
	Blocked, Adopted bool
	Vars             []byte // nil if it did not show them
	// Library says that it is a library's own, or waits in one with none of the user's code on its stack.
	Library bool
	// For one that was cut in a library and communicated there, Earlier and Later are the variables that it showed before and after. Either may be nil.
	Earlier, Later []byte

	earlierSite uint32
	shown       uint64
	wants       []byte
	ignored     bool // by the stable properties
}

// A Message has been sent before the cut, and not received before it.
type Message struct {
	Goroutine, Seq, Object uint64
	Site, Made             uint32
	Value                  []byte
	Library                bool // the user's code has neither sent it nor used its channel, and Value is left out
}

// unreadMessage stands for a library's message. Should the user's code come to receive that, a replay can read it.
const unreadMessage = `{"$deep":"message"}`

// lateLimit is how long a call waits for running goroutines to show their variables.
const lateLimit = 100 * time.Millisecond

// assemble joins the protocol's result to what each process recorded. Every goroutine is red.
//
//go:norace
func (s *system) assemble(result algorithm.Result) *Snapshot {
	s.mutex.Lock()
	if s.trigger == byCall { // it is in no operation, and must not wait for itself
		s.stopAwaiting(s.taker)
	}
	for tries, began := 0, goroutine.Now(); s.trigger == byCall && s.awaited > 0 && goroutine.Now()-began < int64(lateLimit); tries++ {
		s.mutex.Unlock()
		race.Pause(race.Spins + tries)
		s.mutex.Lock()
	}
	defer s.mutex.Unlock()
	s.assembled = true
	snapshot := &Snapshot{Number: s.current, Trigger: s.trigger}
	for _, p := range result.Goroutines {
		if gm := s.known[p.Number]; !gm.cut.ended && !gm.endedUnseen() {
			snapshot.Goroutines = append(snapshot.Goroutines, s.describe(gm))
		}
	}
	slices.SortFunc(snapshot.Goroutines, byNumber)
	s.occupied = nil
	for _, p := range slices.SortedFunc(maps.Keys(result.Channels), byProcess) {
		channel, span := s.objects.Get(p.Number), result.Channels[p]
		channel.previous = span
		if span.Count > 0 {
			s.occupied = append(s.occupied, p)
		}
		s.colorObject(channel, s.current)
		for i := range min(span.Count, uint64(len(channel.atCut))) {
			if place := span.First + i - channel.cut.First; place < uint64(len(channel.atCut)) {
				snapshot.Transit = append(snapshot.Transit, channel.describe(channel.atCut[place]))
			}
		}
	}
	snapshot.Terminated, snapshot.Deadlocked = s.stableProperties(snapshot)
	return snapshot
}

//go:norace
func (s *system) describe(gm *goroutineModel) Goroutine {
	call := &gm.inCall
	g := Goroutine{
		Number: gm.number, Cut: gm.cut.seq, Start: gm.start, Entry: gm.entry, Site: gm.cut.site, Blocked: gm.cut.blocked, Adopted: gm.adopted, Vars: clone(gm.cut.vars),
		Library: !gm.user && gm != s.taker || gm.cut.blocked && goroutine.Origin(gm.cut.site).Background,
		shown:   call.shown, wants: clone(gm.cut.wants),
		ignored: gm == s.taker && s.trigger != byMessages || s.isTestMain(gm, &gm.cut),
	}
	if g.Vars == nil && !g.Library {
		g.earlierSite, g.Earlier, g.Later = call.earlier.site, clone(call.earlier.vars), clone(call.later)
	}
	return g
}

//go:norace
func (om *objectModel) describe(sent *message) Message {
	m := Message{Goroutine: sent.goroutine, Seq: sent.seq, Object: om.object.Number, Site: sent.site, Made: om.made, Library: !om.byUser}
	m.Value = []byte(unreadMessage)
	if !m.Library {
		m.Value = clone(sent.value)
	}
	return m
}

// endedUnseen reports whether gm is known to have ended unseen, before its cut.
//
//go:norace
func (gm *goroutineModel) endedUnseen() bool {
	return gm.adopted && gm.g != nil && gm.g.Number != gm.number && gm.cut.seq == gm.now.seq
}

func byNumber(a, b Goroutine) int { return cmp.Compare(a.Number, b.Number) }
func byProcess(a, b process) int  { return cmp.Compare(a.Number, b.Number) }

// encode returns the payload that the package's comment describes.
func (s *Snapshot) encode() []byte {
	var text []byte
	add := func(literal string, number uint64) { text = strconv.AppendUint(append(text, literal...), number, 10) }
	flag := func(literal string, set bool) { text = strconv.AppendBool(append(text, literal...), set) }
	comma := func(i int) string { return ","[:min(i, 1)] }
	add(`{"algorithm":"`+s.Algorithm+`","trigger":"`+s.Trigger+`","number":`, s.Number)
	add(`,"regions":`, uint64(s.Regions))
	add(`,"pause":`, uint64(s.Pause))
	flag(`,"halted":`, s.Halted)
	flag(`,"terminated":`, s.Terminated)
	flag(`,"deadlocked":`, s.Deadlocked)
	text = append(text, `,"control":{`...)
	for i, kind := range slices.Sorted(maps.Keys(s.Control)) {
		add(comma(i)+`"`+string(kind)+`":`, uint64(s.Control[kind]))
	}
	text = append(text, `},"goroutines":[`...)
	for i, g := range s.Goroutines {
		add(comma(i)+`{"number":`, g.Number)
		add(`,"cut":`, g.Cut)
		flag(`,"blocked":`, g.Blocked)
		if g.Site != 0 {
			add(`,"site":`, uint64(g.Site))
		}
		if g.Vars != nil {
			text = append(append(text, `,"vars":`...), g.Vars...)
		}
		if g.shown > g.Cut {
			add(`,"shown":`, g.shown)
		}
		if g.Earlier != nil {
			add(`,"earlier":{"site":`, uint64(g.earlierSite))
			text = append(append(append(text, `,"vars":`...), g.Earlier...), '}')
		}
		text = append(text, '}')
	}
	text = append(text, `],"transit":[`...)
	for i, m := range s.Transit {
		add(comma(i)+`{"goroutine":`, m.Goroutine)
		add(`,"seq":`, m.Seq)
		add(`,"object":`, m.Object)
		text = append(append(append(text, `,"value":`...), m.Value...), '}')
	}
	return append(text, "]}"...)
}
