package snapshotter

import (
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/snapshot/algorithm"
)

// A model is the program as a distributed system, kept up to date by observing every event.
//
// mutex guards all of it but the atomics and the few fields that say otherwise. Logging takes the mutex and Logged releases it,
// so an event, its color and its effect on the model are one step to a protocol. Whoever holds an object's lock may take
// the mutex, and never the reverse. The race detector sees neither the mutex nor the accesses, which would order the program's goroutines.
//
// While a snapshot is being taken, a goroutine or an object is red once its color is current. Its cut is then what its now
// was at the moment that it turned, and stays so until the next snapshot.
type model struct {
	goroutine.NopObserver
	algorithm string
	keepLogs  bool   // the algorithm needs to know which messages each link has carried
	every     uint64 // messages between two snapshots, or 0

	oneAtATime race.Mutex  // held by the goroutine that takes a snapshot; it comes before mutex
	due        race.Uint64 // 1 once enough messages have been sent for the next snapshot
	busy       race.Uint64 // 1 while one is being taken
	sweepDue   race.Uint64
	_          [64]byte // every operation reads those three, so they keep clear of the mutex's cache line

	mutex     race.Mutex
	current   uint64 // the number of the latest snapshot, which is the color that counts as red
	taking    bool
	assembled bool  // its cuts have been read
	agreed    int64 // if not 0, the time at which everything turns red by itself
	// awaited counts the goroutines whose variables are late since this snapshot.
	// One that was late before it is in a long wait, and is not waited for again.
	awaited int

	root           *goroutineModel
	unstarted      container.Map[goroutineModel] // by number
	goroutines     int                           // in the tree
	endedMeanwhile []*goroutineModel             // that ended while a snapshot was being taken
	objects        container.Map[objectModel]
	objectList     []*objectModel
	links          container.Map[link]
	garbage        int                 // grows with what a sweep might drop
	occupied       []algorithm.Process // the channels that held messages in the previous snapshot

	testing          bool
	callbacks        int  // timers that will start a goroutine, which the user's code has armed
	callbacksChanged bool // during this snapshot
	libraryCallbacks int
	messages         uint64
	senders          [2]*goroutineModel // the latest
}

// A goroutineModel is what the model keeps of a goroutine.
type goroutineModel struct {
	number      uint64
	g           *goroutine.G // nil until it starts, and after it ends
	start       uint32       // the site that started it
	born, color uint64       // born is the color that it began with
	adopted     bool         // uninstrumented code started it
	user        bool         // the user's code has started it, or has been seen on its stack
	entry       uint32       // where it was seen first, in that case

	parent, child, next, previous *goroutineModel // the tree of who started whom
	links                         []*link

	now, cut  goroutineState
	late      bool   // it was cut between two operations of the user's, and has yet to show its variables
	awaitedBy uint64 // the snapshot that waits for those, or 0
	last      scope  // the latest variables that it has shown and left behind
	inCall    libraryCall

	// These are used by the goroutine itself, or by a peer while it is parked, and need no lock.
	spare      []byte // a buffer for its variables
	ahead      bool   // it has yet to reach the operation for which it showed them
	scopes     []scope
	reached    uint32 // the site of its latest operation, unless it has shown variables since
	outgoing   []byte // its message, between Sending and Logged
	inCondWait bool   // its latest event is a CondWait
	taker      bool   // it is taking a snapshot

	frozen  race.Uint64 // 1 only while the taker holds restart
	restart race.Mutex
}

// A goroutineState is where a goroutine is, and what it shows there.
type goroutineState struct {
	seq   uint64
	site  uint32 // of the operation that it is at, or 0 between two
	vars  []byte // as they are there, if it has shown them
	wants []byte
	// blocked says that it has noted a Block since its latest event.
	blocked, ended bool
}

// A libraryCall is what is known of a goroutine that was cut in a library, or just before one.
type libraryCall struct {
	earlier scope // its last, at the cut
	// communicated says that it has done so since, so that its next variables may hold what happened after the cut.
	communicated bool
	later        []byte // those variables
	shown        uint64 // otherwise they are the cut's, and this is how many events it had had by then
}

// An objectModel is what the model keeps of a channel, a lock, a wait group, a condition or a Once.
type objectModel struct {
	object   *object.Object
	made     uint32 // the site
	color    uint64
	now, cut objectState
	foreign  bool // uninstrumented code may change it
	// These say whose code has used it, and whether a library's own goroutine has.
	byUser, byLibrary, byLibraryGoroutine bool

	inRendezvous bool // guarded by the object's lock, while a rendezvous holds the model's mutex from its Meeting to its Recv

	// Of a channel:
	buffer   container.Queue[*message]
	atCut    []*message
	previous algorithm.Span
	users    []*link
	dead     bool
}

// An objectState is what decides who can go on at an object.
type objectState struct {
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
	goroutineModel *goroutineModel // nil once that has ended
	channel        *objectModel
	born           uint64
	now, cut       traffic
}

// traffic is the messages that a link has carried since the previous snapshot. The logs have their places in the channel's sequence.
type traffic struct {
	sent, received       uint64
	sentLog, receivedLog []uint64
}

// colorGoroutine raises a goroutine's color. If that is the snapshot under way, it is cut here.
//
//go:norace
func (m *model) colorGoroutine(gm *goroutineModel, color uint64) {
	if color <= gm.color {
		return
	}
	gm.color = color
	if !m.taking || color != m.current {
		return
	}
	gm.cut = gm.now
	gm.cut.vars, gm.cut.wants = clone(gm.now.vars), clone(gm.now.wants)
	gm.inCall = libraryCall{}
	if gm.isInLibrary() {
		gm.inCall.earlier = scope{gm.last.site, clone(gm.last.vars)}
	}
	between := gm.now.site == 0 || goroutine.Origin(gm.now.site).Library
	if !gm.late && between && !gm.now.ended && !m.isTestMain(gm, &gm.now) {
		gm.late = true
		if gm.mayShowVariables() {
			gm.awaitedBy = color
			m.awaited++
		}
	}
	for _, l := range gm.links {
		l.cut, l.now = l.now, traffic{}
	}
}

// see notes that the goroutine has come to a site.
//
//go:norace
func (gm *goroutineModel) see(at uint32) {
	if gm.user {
		return
	}
	if origin := goroutine.Origin(at); !origin.Library {
		gm.user, gm.entry = true, at
	} else if !origin.Background {
		gm.user, gm.entry = true, origin.Call
	}
}

// isInLibrary reports whether the latest operation that the goroutine has come to is a library's.
//
//go:norace
func (gm *goroutineModel) isInLibrary() bool { return goroutine.Origin(gm.reached).Library }

// mayShowVariables reports whether the goroutine is worth waiting for. One that a library has just
// started for the user's code, as errgroup does, may be on its way to its first operation there.
//
//go:norace
func (gm *goroutineModel) mayShowVariables() bool {
	if gm.now.blocked {
		return !goroutine.Origin(gm.now.site).Background
	}
	return gm.user || !goroutine.Origin(gm.start).Background
}

// isTestMain reports whether gm is the main goroutine of tests, and in that state waits in package testing.
//
//go:norace
func (m *model) isTestMain(gm *goroutineModel, state *goroutineState) bool {
	return gm == m.root && m.testing && !state.blocked && state.site == 0
}

// stopAwaiting gives up on, or is done with, the variables of a goroutine that was cut between two operations.
//
//go:norace
func (m *model) stopAwaiting(gm *goroutineModel) {
	m.excuse(gm)
	gm.late = false
}

// excuse lets the snapshot go on without gm's variables, which it may yet note.
//
//go:norace
func (m *model) excuse(gm *goroutineModel) {
	if gm.awaitedBy == m.current && m.current != 0 {
		m.awaited--
	}
	gm.awaitedBy = 0
}

// colorObject is colorGoroutine for an object.
//
//go:norace
func (m *model) colorObject(om *objectModel, color uint64) {
	if color <= om.color {
		return
	}
	om.color = color
	if !m.taking || color != m.current {
		return
	}
	om.cut, om.atCut = om.now, make([]*message, om.buffer.Len())
	for i := range om.atCut {
		om.atCut[i] = *om.buffer.At(i)
	}
}

// clone is slices.Clone out of the race detector's sight.
//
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
func (m *model) linkOf(gm *goroutineModel, channel *objectModel) *link {
	key := linkKey(gm, channel)
	l := m.links.Get(key)
	if l == nil {
		l = &link{goroutineModel: gm, channel: channel, born: gm.color}
		gm.links, channel.users = race.Append(gm.links, l), race.Append(channel.users, l)
		m.links.Put(key, l)
		m.garbage++
	}
	return l
}

//go:norace
func linkKey(gm *goroutineModel, channel *objectModel) uint64 {
	return gm.number<<32 ^ channel.object.Number
}
