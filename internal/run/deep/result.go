package deep

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/modes/recall"
	"github.com/ddgen/ddgen/logging/trace"
)

// A result is what a replay read at one cut. See package recall.
type result struct {
	Number     uint64                     `json:"number"`
	Goroutines map[uint64]json.RawMessage `json:"goroutines"`
	Transit    map[string]json.RawMessage `json:"transit"`
	Channels   map[uint64]recall.Event    `json:"channels,omitempty"`
	Missed     bool                       `json:"missed,omitempty"`
	// Objects takes the place of Channels once the result is kept. It has the recording's number for each.
	Objects map[uint64]uint64 `json:"objects,omitempty"`
}

// lines yields each whole line from a file's beginning. A crash may have cut the last one short.
func lines(file *os.File) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReader(io.NewSectionReader(file, 0, 1<<62))
		for {
			line, err := reader.ReadBytes('\n')
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

func eachResult(file *os.File, visit func(*result) error) error {
	for line, err := range lines(file) {
		r := new(result)
		if err := cmp.Or(err, json.Unmarshal(line, r)); err != nil {
			return fmt.Errorf("cannot read what the replay wrote: %w", err)
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// keep puts a replay's results on the shelf, and returns how many there were.
func (v *Values) keep(path string) (count int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	objects := map[recall.Event]uint64{}
	err = eachResult(file, func(r *result) error {
		v.missed[r.Number] = r.Missed
		if !r.Missed {
			delete(v.missed, r.Number)
			count++
		}
		for _, event := range r.Channels {
			objects[event] = 0
		}
		return nil
	})
	if err := cmp.Or(err, findObjects(v.series.Process.Trace, objects)); err != nil || count == 0 {
		return 0, err
	}
	unkept, err := v.kept.extend(func(add func(*result) error) error {
		return eachResult(file, func(r *result) error {
			if r.Missed {
				return nil
			}
			r.Objects = map[uint64]uint64{}
			for number, event := range r.Channels {
				r.Objects[number] = objects[event]
			}
			r.Channels = nil
			return add(r)
		})
	})
	if unkept != nil {
		v.note("warning: cannot keep the values with the run, so the next look replays again: %v", unkept)
	}
	return count, err
}

// findObjects fills in the object of each event.
func findObjects(file *trace.File, objects map[recall.Event]uint64) error {
	last := map[uint64]uint64{}
	for event := range objects {
		last[event.Goroutine] = max(last[event.Goroutine], event.Seq)
	}
	for goroutine, seq := range last {
		cursor := file.Cursor(goroutine)
		for r := cursor.Next(); r != nil && r.Seq <= seq; r = cursor.Next() {
			event := recall.Event{Goroutine: goroutine, Seq: r.Seq}
			if _, wanted := objects[event]; wanted && r.Kind.IsEvent() {
				objects[event] = r.Object
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *result) fill(s *snapshots.Snapshot, series *snapshots.Series) error {
	channel := func(number uint64) history.Object { return series.Object(r.Objects[number]) }
	for _, g := range s.Goroutines {
		if !g.Vars.HasUnread() {
			continue
		}
		replayed, err := captured.Parse(r.Goroutines[g.Number()], channel)
		if err != nil {
			return err
		}
		fillVariables(g, replayed)
	}
	for _, m := range s.Transit {
		if !m.Value.HasUnread() || !m.From.Exists() {
			continue
		}
		replayed, err := captured.Parse(r.Transit[fmt.Sprintf("%d@%d", m.From.Goroutine.Number(), m.From.Seq)], channel)
		if err != nil {
			return err
		}
		if replayed != nil && agree(m.Value, replayed) {
			m.Value = replayed
		} else {
			s.Unread = "the replay sent other messages than the recording"
		}
	}
	return nil
}

func fillVariables(g *snapshots.Goroutine, replayed *captured.Value) {
	switch {
	case g.InCondWait:
		g.Unread = "its variables cannot be reached within Cond.Wait"
	case replayed == nil || !slices.Equal(replayed.Keys, g.Vars.Keys) || len(replayed.Items) != len(g.Vars.Items):
		g.Unread = "in the replay it did not come to this operation while the others stood still"
	default:
		for i, recorded := range g.Vars.Items {
			if !agree(recorded, replayed.Items[i]) {
				g.Differs = append(g.Differs, g.Vars.Keys[i])
			} else if recorded.HasUnread() {
				g.Vars.Items[i] = replayed.Items[i]
			}
		}
	}
}

// agree reports whether a replayed value has all that was read of the recorded one.
func agree(recorded, replayed *captured.Value) bool {
	switch {
	case recorded.Kind == captured.Unread:
		return true
	case recorded.Kind == captured.Channel && replayed.Kind == captured.Channel:
		// A channel that uninstrumented code made has no number until its first event.
		return recorded.Channel == replayed.Channel || !recorded.Channel.Exists() || !replayed.Channel.Exists()
	case recorded.Kind != replayed.Kind || recorded.Text != replayed.Text || !slices.Equal(recorded.Keys, replayed.Keys):
		return false
	}
	items := replayed.Items
	if n := len(recorded.Items); n > 0 && n < len(items) && recorded.Items[n-1].Kind == captured.Unread {
		items = items[:n] // a long array was cut
	}
	return slices.EqualFunc(recorded.Items, items, agree)
}
