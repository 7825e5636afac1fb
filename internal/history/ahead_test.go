package history

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

func TestReadAhead(t *testing.T) {
	broken := errors.New("broken")
	for _, count := range []int{0, 1, batchSize, 3*batches*batchSize + 1} {
		for _, wanted := range []int{1, count + 1} {
			running := true
			// Like a trace's, this source reuses all of its memory.
			source := func(yield func(*trace.Record, error) bool) {
				defer func() { running = false }()
				var r trace.Record
				for i := range uint64(count) {
					r.Seq, r.Payload, r.Waits = i, strconv.AppendUint(r.Payload[:0], i, 10), append(r.Waits[:0], trace.Want{Object: i})
					if !yield(&r, nil) {
						return
					}
				}
				yield(nil, broken)
			}
			got := 0
			for r, err := range readAhead(source) {
				if got == count {
					if !errors.Is(err, broken) {
						t.Fatalf("after %d records came %v, %v", count, r, err)
					}
				} else if seq := uint64(got); err != nil || r.Seq != seq || string(r.Payload) != strconv.Itoa(got) || !slices.Equal(r.Waits, []trace.Want{{Object: seq}}) {
					t.Fatalf("record %d of %d is %v, %v", got, count, r, err)
				}
				got++
				if got == wanted {
					break
				}
			}
			if got != wanted || running {
				t.Errorf("got %d of %d, want %d; the source still runs: %v", got, count, wanted, running)
			}
		}
	}
}
