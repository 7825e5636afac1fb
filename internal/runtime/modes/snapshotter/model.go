package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// A world is the picture of the program. Its mutex guards all of it, and is held while any event is logged.
type world struct {
	mutex race.Mutex

	current uint64 // the number of the latest snapshot, which is the color that counts as red
	taking  bool
	formed  bool  // its cuts have been read
	agreed  int64 // if not 0, the time at which everything turns red by itself
	owed    int   // goroutines that owe since this snapshot. One that owed before it is in a long wait, and is not waited for again

	root      *node
	unstarted container.Map[node] // by number
	nodes     int
	ghosts    []*node // that ended while a snapshot was being taken
	shadows   container.Map[shadow]
	all       []*shadow
	links     container.Map[link]
	garbage   int // grows with what a sweep might drop
	sweepDue  race.Uint64
	keepLogs  bool
	occupied  []algorithm.Process // the channels that held messages in the previous snapshot

	testing          bool
	callbacks        int  // timers that will start a goroutine
	callbacksChanged bool // during this snapshot
	messages, every  uint64
	senders          [2]*node // the latest
}

// A node is a goroutine.
type node struct {
	number      uint64
	g           *goroutine.G // nil until it starts, and after it ends
	start       uint32       // the site that started it
	born, color uint64
	adopted     bool

	parent, child, next, previous *node
	links                         []*link

	now, cut  local // cut is now as it was when the node turned red
	owes      bool  // its variables, having been cut between two operations
	owesSince uint64
	spare     []byte // for its variables
	ahead     bool   // it has yet to reach the operation for which it showed them
	aside     []showing
	reached   uint32 // the site of its latest operation, unless it has shown variables since
	outgoing  []byte // between Sending and Logged
	inWait    bool   // its latest event is a CondWait

	frozen  race.Uint64
	restart race.Mutex // held while it is frozen
	taker   bool
}

// A local is a goroutine's state.
type local struct {
	seq   uint64
	site  uint32 // of the operation that it is at, or 0 between two
	vars  []byte // as they are there, if it has shown them
	wants []byte
	// blocked says that it has noted a Block since its latest event.
	blocked, ended bool
}

// A shadow is what a snapshot needs of a channel, a lock, a wait group, a condition or a Once.
type shadow struct {
	object   *object.Object
	made     uint32 // the site
	color    uint64
	now, cut level
	foreign  bool // uninstrumented code may change it
	meeting  bool // guarded by the object's lock, while a rendezvous holds the world's

	// Of a channel:
	buffer   container.Queue[*message]
	atCut    []*message
	previous algorithm.Span
	users    []*link
	dead     bool
}

// A level is an object's state, as far as it decides who can go on.
type level struct {
	algorithm.Span
	closed         bool
	held, readers  int // held also stands for a Once that runs, and is a wait group's counter
	waiting, woken int
}

type message struct {
	goroutine, seq, order uint64
	site                  uint32
	value                 []byte
}

// A link joins a goroutine to a channel that it has used.
type link struct {
	node     *node // nil once that has ended
	channel  *shadow
	born     uint64
	now, cut traffic
}

type traffic struct {
	sent, received       uint64
	sentLog, receivedLog []uint64
}

// turn raises a goroutine's color. If that is the snapshot under way, it is cut here.
//
//go:norace
func (w *world) turn(n *node, color uint64) {
	if color <= n.color {
		return
	}
	n.color = color
	if !w.taking || color != w.current {
		return
	}
	n.cut = n.now
	n.cut.vars, n.cut.wants = clone(n.now.vars), clone(n.now.wants)
	if !n.owes && n.now.site == 0 && !n.now.ended && !w.idle(n) {
		n.owes, n.owesSince = true, color
		w.owed++
	}
	for _, l := range n.links {
		l.cut, l.now = l.now, traffic{}
	}
}

// idle reports whether n is the main goroutine of tests, which waits in package testing.
//
//go:norace
func (w *world) idle(n *node) bool {
	return n == w.root && w.testing && !n.now.blocked && n.now.site == 0
}

//go:norace
func (w *world) settle(n *node) {
	if n.owes && n.owesSince == w.current {
		w.owed--
	}
	n.owes = false
}

// mark is turn for an object.
//
//go:norace
func (w *world) mark(s *shadow, color uint64) {
	if color <= s.color {
		return
	}
	s.color = color
	if !w.taking || color != w.current {
		return
	}
	s.cut, s.atCut = s.now, make([]*message, s.buffer.Len())
	for i := range s.atCut {
		s.atCut[i] = *s.buffer.At(i)
	}
}

//go:norace
func clone[T any](list []T) []T {
	if list == nil {
		return nil
	}
	duplicate := make([]T, len(list))
	race.Copy(duplicate, list)
	return duplicate
}

//go:norace
func (w *world) linkOf(n *node, channel *shadow) *link {
	key := linkKey(n, channel)
	l := w.links.Get(key)
	if l == nil {
		l = &link{node: n, channel: channel, born: n.color}
		n.links, channel.users = race.Append(n.links, l), race.Append(channel.users, l)
		w.links.Put(key, l)
		w.garbage++
	}
	return l
}

//go:norace
func linkKey(n *node, channel *shadow) uint64 { return n.number<<32 ^ channel.object.Number }
