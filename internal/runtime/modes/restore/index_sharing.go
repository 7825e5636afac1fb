package restore

import (
	"cmp"
	"slices"

	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// This file finds the memory that several goroutines have. The indexer keeps all that it has seen alive, so no address is used twice.

// A claim says that a loop or a message had a stretch of memory.
type claim struct {
	heapcodec.Extent
	*claimant
}

// maxClaims bounds the memory that the indexer takes, and that it keeps alive.
const maxClaims = 8 << 20

// A claimant is the reading that made some claims.
type claimant struct {
	kind        claimKind
	at          checkpoint.Point // the loop, or for fresh memory the checkpoint
	message     *message
	time        uint64 // by the indexer's clock
	from, until uint64 // the epochs of the checkpoint's interval
}

type claimKind uint8

const (
	inImage   claimKind = iota // a loop had the memory in its first round
	changed                    // and it was different at a checkpoint
	fresh                      // a loop had it at a checkpoint, and not at first
	inMessage                  // a message referred to it
)

func (x *indexer) claim(extents []heapcodec.Extent, by *claimant) {
	for _, extent := range extents {
		x.claims = append(x.claims, claim{extent, by})
	}
}

// findSharing judges each group of claims that overlap. It returns the checkpoints
// that cannot be restored, and marks the messages that a copy cannot stand for.
func findSharing(claims []claim) map[checkpoint.Point]checkpoint.Refusal {
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(uintptr(a.Start), uintptr(b.Start)) })
	refusals := map[checkpoint.Point]checkpoint.Refusal{}
	for len(claims) > 0 {
		count, end := 1, uintptr(claims[0].Start)+claims[0].Size
		for ; count < len(claims) && uintptr(claims[count].Start) < end; count++ {
			end = max(end, uintptr(claims[count].Start)+claims[count].Size)
		}
		if count > 1 {
			judgeGroup(claims[:count], refusals)
		}
		claims = claims[count:]
	}
	return refusals
}

// A holder sums up one goroutine's claims in a group.
type holder struct {
	goroutine   uint64
	fromStart   bool   // a loop of its had the memory in its first round
	from, until uint64 // the epochs in which it had the memory
	first, last uint64 // the times of the captures that found it fresh, or 0
}

// holdersOf sums up a group by goroutine. mutable says that the memory changed.
func holdersOf(group []claim) (holders []*holder, byNumber map[uint64]*holder, mutable bool) {
	for _, c := range group {
		if c.kind == inMessage {
			continue
		}
		one := byNumber[c.at.Goroutine]
		if one == nil {
			one = &holder{goroutine: c.at.Goroutine}
			if byNumber == nil {
				byNumber = map[uint64]*holder{}
			}
			byNumber[one.goroutine], holders = one, append(holders, one)
		}
		mutable = mutable || c.kind == changed
		switch {
		case c.kind != fresh:
			one.fromStart = true
		case one.first == 0:
			one.from, one.until, one.first, one.last = c.from, c.until, c.time, c.time
		default:
			one.from, one.until, one.first, one.last = min(one.from, c.from), max(one.until, c.until), min(one.first, c.time), max(one.last, c.time)
		}
	}
	slices.SortFunc(holders, func(a, b *holder) int { return cmp.Compare(a.goroutine, b.goroutine) })
	return holders, byNumber, mutable
}

const cameToShare = "it has come to share memory with"

// judgeGroup refuses a whole loop if the memory changes while another goroutine has it too,
// and a checkpoint if the memory is fresh there and another goroutine has it at the same time.
func judgeGroup(group []claim, refusals map[checkpoint.Point]checkpoint.Refusal) {
	holders, byNumber, mutable := holdersOf(group)
	for _, c := range group {
		if len(holders) == 1 || c.kind == inMessage || !mutable && c.kind != fresh {
			continue
		}
		rival := slices.IndexFunc(holders, func(other *holder) bool {
			return other.goroutine != c.at.Goroutine && (mutable || other.fromStart || other.from < c.until && c.from < other.until)
		})
		switch {
		case rival < 0:
		case mutable:
			refusals[c.at.Whole()] = checkpoint.Refusal{Reason: "it shares memory that changes with", Other: holders[rival].goroutine}
		default: // each would be restored with a copy of its own
			refusals[c.at] = checkpoint.Refusal{Reason: cameToShare, Other: holders[rival].goroutine}
		}
	}
	if m := judgeMessages(group, holders, byNumber); m != nil {
		for _, c := range group {
			if c.kind == fresh && c.at.Goroutine != m.receiver && m.receiver != 0 {
				refusals[c.at] = checkpoint.Refusal{Reason: cameToShare, Other: m.receiver}
			}
		}
	}
}

// judgeMessages marks the messages whose memory is not simply handed on from each goroutine to the next.
// It returns one of those whose memory also changed, or nil.
func judgeMessages(group []claim, holders []*holder, byNumber map[uint64]*holder) (shared *message) {
	var sends []*claimant
	for _, c := range group {
		if c.kind == inMessage {
			sends = append(sends, c.claimant)
		}
	}
	slices.SortFunc(sends, func(a, b *claimant) int { return cmp.Compare(a.time, b.time) })
	sends = slices.Compact(sends)
	kept := slices.ContainsFunc(holders, func(h *holder) bool { return h.fromStart })
	if len(sends) > 1 {
		sent, had := map[uint64]bool{}, map[uint64]bool{}
		for _, send := range sends {
			m := send.message
			kept = kept || sent[m.sender] || had[m.receiver] || m.sender == m.receiver
			sent[m.sender], had[m.sender], had[m.receiver] = true, true, true
		}
	}
	for _, send := range sends {
		m, sender := send.message, byNumber[send.message.sender]
		heldElsewhere := func(h *holder) bool { return h != sender && h.first < send.time && h.last > send.time }
		if kept || sender != nil && sender.last > send.time || slices.ContainsFunc(holders, heldElsewhere) {
			m.traits |= checkpoint.Kept
		}
		if traits := m.conclude(); traits&checkpoint.Kept != 0 && traits&checkpoint.Changed != 0 {
			shared = m
		}
	}
	return shared
}
