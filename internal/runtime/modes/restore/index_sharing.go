package restore

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file finds the memory that several goroutines have. The indexer keeps all that it has seen alive, so no address is used twice.

// A holding is a stretch of memory that a loop or a message had.
type holding struct {
	heapcodec.Extent
	*tenure
}

type tenure struct {
	sort        tenureSort
	at          checkpoint.Point // the loop, or for fresh memory the checkpoint
	letter      *letter
	time        uint64 // by the indexer's clock
	from, until uint64 // the epochs of the checkpoint's interval
}

type tenureSort uint8

const (
	imaged  tenureSort = iota // a loop had it in its first round
	changed                   // and it was different at a checkpoint
	fresh                     // a loop had it at a checkpoint, and not at first
	posted                    // a message referred to it
)

func (x *indexer) hold(extents []heapcodec.Extent, by *tenure) {
	for _, extent := range extents {
		x.holdings = append(x.holdings, holding{extent, by})
	}
}

// findSharing judges each group of holdings that overlap.
func (x *indexer) findSharing() {
	slices.SortFunc(x.holdings, func(a, b holding) int { return cmp.Compare(uintptr(a.Start), uintptr(b.Start)) })
	refusals := map[checkpoint.Point]checkpoint.Refusal{}
	for rest := x.holdings; len(rest) > 0; {
		count, end := 1, uintptr(rest[0].Start)+rest[0].Size
		for ; count < len(rest) && uintptr(rest[count].Start) < end; count++ {
			end = max(end, uintptr(rest[count].Start)+rest[count].Size)
		}
		if count > 1 {
			judge(rest[:count], refusals)
		}
		rest = rest[count:]
	}
	for at, refusal := range refusals {
		x.write(refusal.Append(x.record[:0], at))
	}
}

// A holder sums up one goroutine's holdings in a group.
type holder struct {
	goroutine   uint64
	imaged      bool
	from, until uint64 // the epochs in which it had the memory
	first, last uint64 // the times of the captures that found it fresh, or 0
}

func holdersOf(group []holding) (holders []*holder, byNumber map[uint64]*holder, mutable bool) {
	for _, h := range group {
		if h.sort == posted {
			continue
		}
		one := byNumber[h.at.Goroutine]
		if one == nil {
			one = (&holder{goroutine: h.at.Goroutine})
			if byNumber == nil {
				byNumber = map[uint64]*holder{}
			}
			byNumber[one.goroutine], holders = one, append(holders, one)
		}
		mutable = mutable || h.sort == changed
		switch {
		case h.sort != fresh:
			one.imaged = true
		case one.first == 0:
			one.from, one.until, one.first, one.last = h.from, h.until, h.time, h.time
		default:
			one.from, one.until, one.first, one.last = min(one.from, h.from), max(one.until, h.until), min(one.first, h.time), max(one.last, h.time)
		}
	}
	slices.SortFunc(holders, func(a, b *holder) int { return cmp.Compare(a.goroutine, b.goroutine) })
	return holders, byNumber, mutable
}

const cameToShare = "it has come to share memory with"

func judge(group []holding, refusals map[checkpoint.Point]checkpoint.Refusal) {
	holders, byNumber, mutable := holdersOf(group)
	for _, h := range group {
		if len(holders) == 1 || h.sort == posted || !mutable && h.sort != fresh {
			continue
		}
		rival := slices.IndexFunc(holders, func(other *holder) bool {
			return other.goroutine != h.at.Goroutine && (mutable || other.imaged || other.from < h.until && h.from < other.until)
		})
		switch {
		case rival < 0:
		case mutable:
			refusals[h.at.Whole()] = checkpoint.Refusal{Reason: "it shares memory that changes with", Other: holders[rival].goroutine}
		default: // each would be restored with a copy of its own
			refusals[h.at] = checkpoint.Refusal{Reason: cameToShare, Other: holders[rival].goroutine}
		}
	}
	if l := judgeLetters(group, holders, byNumber); l != nil {
		for _, h := range group {
			if h.sort == fresh && h.at.Goroutine != l.receiver && l.receiver != 0 {
				refusals[h.at] = checkpoint.Refusal{Reason: cameToShare, Other: l.receiver}
			}
		}
	}
}

// judgeLetters marks the letters whose memory is not simply handed on from each goroutine to the next.
// It returns one of those whose memory also changed, or nil.
func judgeLetters(group []holding, holders []*holder, byNumber map[uint64]*holder) (shared *letter) {
	var letters []*tenure
	for _, h := range group {
		if h.sort == posted {
			letters = append(letters, h.tenure)
		}
	}
	slices.SortFunc(letters, func(a, b *tenure) int { return cmp.Compare(a.time, b.time) })
	letters = slices.Compact(letters)
	if len(letters) == 0 {
		return nil
	}
	kept := slices.ContainsFunc(holders, func(h *holder) bool { return h.imaged })
	if len(letters) > 1 {
		sent, had := map[uint64]bool{}, map[uint64]bool{}
		for _, t := range letters {
			l := t.letter
			kept = kept || sent[l.sender] || had[l.receiver] || l.sender == l.receiver
			sent[l.sender], had[l.sender], had[l.receiver] = true, true, true
		}
	}
	for _, t := range letters {
		l, sender := t.letter, byNumber[t.letter.sender]
		heldElsewhere := func(h *holder) bool { return h != sender && h.first < t.time && h.last > t.time }
		if kept || sender != nil && sender.last > t.time || slices.ContainsFunc(holders, heldElsewhere) {
			l.traits |= checkpoint.Kept
		}
		if traits := l.conclude(); traits&checkpoint.Kept != 0 && traits&checkpoint.Changed != 0 {
			shared = l
		}
	}
	return shared
}
