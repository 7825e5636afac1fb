package viewer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/snapshots"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/redact"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
	"github.com/ddgen/ddgen/logging/trace"
)

// maxSaved is how many saved cuts are drawn, since each takes a number for every event.
const maxSaved = 8

// The kinds of cut.
const (
	snapshotCut = "snapshot"
	epochCut    = "checkpoint"
	savedCut    = "cut"
)

// A cut is a line across the diagram. The events of its process whose tag is below its level lie before it.
type cut struct {
	Key     string `json:"key"`
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Tag     string `json:"tag"`
	Level   uint32 `json:"level"`
	Process int    `json:"process"` // -1 for all

	saved       cuts.Saved
	checkpoints []checkpoint
}

// A checkpoint is one goroutine's, just before its event seq.
type checkpoint struct {
	goroutine *history.Goroutine
	seq       uint64
	site      trace.Site
}

func (v *Viewer) numberedCut(kind, tag string, process int, level uint64) cut {
	key := tag + ":" + strconv.FormatUint(level, 10)
	if len(v.run.Processes) > 1 {
		key = tag + ":" + v.run.Processes[process].ID + "/" + strconv.FormatUint(level, 10)
	}
	return cut{Key: key, Kind: kind, Name: tag + " " + strconv.FormatUint(level, 10), Tag: tag, Level: uint32(level), Process: process}
}

// cuts returns the run's snapshots, epochs and saved cuts.
func (v *Viewer) cuts() (all []cut, err error) {
	v.series, err = snapshots.Open(v.run)
	if err != nil {
		return nil, err
	}
	all = []cut{}
	for _, series := range v.series {
		for _, number := range series.Numbers() {
			all = append(all, v.numberedCut(snapshotCut, diagram.TagSnapshot, slices.Index(v.run.Processes, series.Process), number))
		}
	}
	if len(all) > 0 && v.index.Levels(diagram.TagSnapshot) == nil { // no event follows the first
		v.index.Tag(diagram.TagSnapshot, make([]uint32, v.index.Len()+1))
	}
	epochs, err := v.epochCuts()
	if err != nil {
		return nil, err
	}
	return append(append(all, epochs...), v.savedCuts()...), nil
}

// epochCuts returns the beginning of each epoch that has events, and tags the events that follow a checkpoint.
func (v *Viewer) epochCuts() (all []cut, err error) {
	if v.index.Levels(diagram.TagEpoch) == nil {
		return nil, nil
	}
	numbers := make([]uint32, v.index.Len()+1)
	for process, p := range v.run.Processes {
		places := map[uint64]int{}
		first := len(all)
		for _, g := range p.Goroutines {
			cursor := p.Trace.Cursor(g.Number())
			for r := cursor.Next(); r != nil; r = cursor.Next() {
				epoch := r.Epoch
				if r.Kind == trace.Checkpoint {
					epoch = uint64(r.Value)
				} else if epoch <= p.Trace.Horizon {
					continue
				}
				if _, known := places[epoch]; !known {
					places[epoch], all = len(all), append(all, v.numberedCut(epochCut, diagram.TagEpoch, process, epoch))
				}
				if r.Kind != trace.Checkpoint {
					continue
				}
				c := &all[places[epoch]]
				c.checkpoints = append(c.checkpoints, checkpoint{g, r.Seq, p.Trace.Site(r.Site)})
				if n := v.index.Node(g, r.Seq); n != diagram.None {
					numbers[n] = uint32(epoch)
				}
			}
			if err := cursor.Err(); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(all[first:], func(a, b cut) int { return int(a.Level) - int(b.Level) })
	}
	v.index.Tag(diagram.TagCheckpoint, numbers)
	return slices.DeleteFunc(all, func(c cut) bool { return c.Level == 0 }), nil
}

func (v *Viewer) savedCuts() (all []cut) {
	names, _ := cuts.Names(v.run) // a single trace has no folder, and so none
	if len(names) > maxSaved {
		v.options.Warn("only the first " + display.Number(maxSaved) + " of " + display.Count(len(names), "saved cut") + " are drawn")
	}
	for _, name := range names[:min(len(names), maxSaved)] {
		saved, err := cuts.Load(v.run, name)
		if err != nil {
			v.options.Warn(display.Clean(err.Error()) + "; that cut is not drawn")
			continue
		}
		beyond := make([]uint32, v.index.Len()+1)
		for _, g := range v.run.Goroutines {
			for seq := g.Events; seq >= saved.Cut.Count(g) && seq <= g.Events; seq-- {
				if n := v.index.Node(g, seq); n != diagram.None {
					beyond[n] = 1
				}
			}
		}
		v.index.Tag(diagram.TagCut+name, beyond)
		all = append(all, cut{Key: name, Kind: savedCut, Name: display.Clean(name), Tag: diagram.TagCut + name, Level: 1, Process: -1, saved: saved})
	}
	return all
}

// allCuts returns the resource "cuts".
func (v *Viewer) allCuts() ([]cut, error) {
	resource, err := v.resource("cuts")
	if err != nil {
		return nil, err
	}
	return resource.([]cut), nil
}

func (v *Viewer) cutCard(key string) (*card, error) {
	all, err := v.allCuts()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(c cut) bool { return c.Key == key })
	if at < 0 {
		return nil, errNoResource
	}
	c := &all[at]
	s := newCard(strings.ToUpper(c.Name[:1]) + c.Name[1:])
	var process []string // the flag that names it
	if len(v.run.Processes) > 1 && c.Process >= 0 {
		process = []string{"--process", v.run.Processes[c.Process].ID}
		s.fact("Process", process[1])
	}
	switch c.Kind {
	case snapshotCut:
		s.Command = append([]string{"debug", "--at", c.Key}, process...)
		return s, v.fillSnapshot(s, c)
	case epochCut:
		s.fact("Checkpoints", display.Number(len(c.checkpoints)))
		addListing(&s.Lists, "Checkpoints", c.checkpoints, func(c checkpoint) entry {
			return entry{Label: v.names.Goroutine(c.goroutine), Pos: v.names.Position(&c.site), Event: v.eventID(c.goroutine, c.seq)}
		})
		s.Command = append([]string{"replay", "--from", strconv.FormatUint(uint64(c.Level), 10)}, process...)
	default:
		s.Title, s.Command = "Cut "+c.Name, []string{"debug", "--at", c.Key}
		if !redact.Applied(v.run) { // it may quote a predicate, and so the values that were looked for
			s.fact("About", display.Clip(c.saved.About, maxText))
		}
		s.fact("Before it", display.Count(c.saved.Cut.Events(), "event"))
		addListing(&s.Lists, "Last events before it", c.saved.Cut.Goroutines(v.run), func(g *history.Goroutine) entry {
			e := entry{Label: v.names.Goroutine(g), Event: v.eventID(g, c.saved.Cut.Count(g)-1)}
			if n := v.index.Node(g, c.saved.Cut.Count(g)-1); n != diagram.None {
				e.Pos = v.index.Shape(n).Pos
			}
			return e
		})
	}
	return s, nil
}
