package checkpoint

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// ProgressSuffix, after the name of the index, names a file that begins with the count of
// replayed events in 8 bytes. The line after that names what is being read at the risk of a crash.
const ProgressSuffix = ".progress"

// An Index is what a replay of the whole run read at each checkpoint and each send.
type Index struct {
	Captures map[Point]*Capture
	// Refusals are of single checkpoints, or with a Round of 0, of all in that execution of the loop.
	Refusals map[Point]Refusal
	// Lasts has, for a Point with a Round of 0, the goroutine's count of events at the loop's last head.
	Lasts    map[Point]uint64
	messages map[uint64][]Message
}

// A Point is a head in a goroutine.
type Point struct {
	Goroutine uint64
	Head
}

// Whole returns the Point that stands for all rounds of p's loop.
func (p Point) Whole() Point { return Point{p.Goroutine, Head{Loop: p.Loop}} }

// A Capture is the state at a checkpoint.
type Capture struct {
	State  []byte
	Doubts []string
	// Exposed says that memory has changed which was there before the loop, so that others may see it.
	Exposed bool
	// Fresh says that the state has memory that was not there before the loop.
	Fresh bool
	// HasDescendants says that goroutines which the loop started were still running.
	HasDescendants bool
}

// A Refusal says why a checkpoint cannot be restored.
type Refusal struct {
	Reason string
	Other  uint64 // the goroutine whose name follows the reason, or 0
}

// A Message is the value of a send.
type Message struct {
	Seq   uint64
	Value []byte
	Traits
}

// Traits say what a replay may do with a message that holds references.
type Traits uint8

// The traits.
const (
	Incomplete Traits = 1 << iota // its value cannot be made again
	Refers                        // it refers to memory
	Kept                          // another than its receiver may use that memory later
	Changed                       // that memory changed later
)

// Acquires reports whether an event of a kind may let its goroutine see what another wrote.
func Acquires(kind trace.Kind) bool {
	switch kind {
	case trace.Recv, trace.Lock, trace.RLock, trace.Wait, trace.CondWake, trace.Once, trace.Load, trace.Store, trace.Get, trace.Err, trace.Join:
		return true
	}
	return kind.IsNetwork()
}

// The tags of an index's records.
const (
	tagCapture = 1 + iota
	tagRefusal
	tagLast
	tagMessage
	tagTraits
	tagEnd
)

func (p Point) append(data []byte, tag uint64) []byte {
	return wire.AppendNumbers(data, tag, p.Goroutine, p.Loop, p.Round)
}

func scanPoint(s *wire.Scanner) Point { return Point{s.Number(), Head{s.Number(), s.Number()}} }

// Append adds the capture to an index.
func (c *Capture) Append(index []byte, at Point) []byte {
	index = wire.AppendNumbers(at.append(index, tagCapture), bit(c.Exposed), bit(c.Fresh), bit(c.HasDescendants), uint64(len(c.Doubts)))
	for _, doubt := range c.Doubts {
		index = wire.AppendBytes(index, doubt)
	}
	return wire.AppendBytes(index, c.State)
}

// Append adds the refusal to an index.
func (r Refusal) Append(index []byte, at Point) []byte {
	return wire.AppendBytes(wire.AppendNumbers(at.append(index, tagRefusal), r.Other), r.Reason)
}

// AppendLast adds an entry of [Index.Lasts] to an index.
func AppendLast(index []byte, loop Point, seq uint64) []byte {
	return wire.AppendNumbers(loop.append(index, tagLast), seq)
}

// Append adds a goroutine's next message to an index.
func (m Message) Append(index []byte, sender uint64) []byte {
	return wire.AppendBytes(wire.AppendNumbers(index, tagMessage, sender, m.Seq, uint64(m.Traits)), m.Value)
}

// AppendTraits replaces the traits of a message that is in an index.
func AppendTraits(index []byte, sender, seq uint64, traits Traits) []byte {
	return wire.AppendNumbers(index, tagTraits, sender, seq, uint64(traits))
}

// AppendEnd ends an index, which is of no use without that.
func AppendEnd(index []byte) []byte { return wire.AppendNumbers(index, tagEnd) }

// ParseIndex reads an index. The result refers to data.
func ParseIndex(data []byte) (*Index, error) {
	x := &Index{Captures: map[Point]*Capture{}, Refusals: map[Point]Refusal{}, Lasts: map[Point]uint64{}, messages: map[uint64][]Message{}}
	s := wire.Scanner{Data: data}
	for len(s.Data) > 0 {
		switch s.Number() {
		case tagCapture:
			at, c := scanPoint(&s), &Capture{Exposed: s.Number() != 0, Fresh: s.Number() != 0, HasDescendants: s.Number() != 0}
			for range s.Count() {
				c.Doubts = append(c.Doubts, string(s.Bytes()))
			}
			c.State, x.Captures[at] = s.Bytes(), c
		case tagRefusal:
			at, refusal := scanPoint(&s), Refusal{Other: s.Number(), Reason: string(s.Bytes())}
			x.Refusals[at] = cmp.Or(x.Refusals[at], refusal)
		case tagLast:
			at := scanPoint(&s)
			x.Lasts[at] = s.Number()
		case tagMessage:
			sender := s.Number()
			x.messages[sender] = append(x.messages[sender], Message{Seq: s.Number(), Traits: Traits(s.Number()), Value: s.Bytes()})
		case tagTraits:
			if m, traits := x.Message(s.Number(), s.Number()), Traits(s.Number()); m != nil {
				m.Traits = traits
			}
		case tagEnd:
			return x, nil
		default:
			s.Fail()
		}
	}
	return nil, errors.New("the index is malformed or unfinished")
}

// Message returns the message that a goroutine sent with an event, or nil. x may be nil.
func (x *Index) Message(sender, seq uint64) *Message {
	if x == nil {
		return nil
	}
	sent := x.messages[sender]
	if i, found := slices.BinarySearchFunc(sent, seq, func(m Message, seq uint64) int { return cmp.Compare(m.Seq, seq) }); found {
		return &sent[i]
	}
	return nil
}

// Messages returns all that a goroutine sent, in order.
func (x *Index) Messages(sender uint64) []Message { return x.messages[sender] }
