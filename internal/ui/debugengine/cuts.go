package debugengine

import (
	"errors"
	"fmt"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match"
)

// A CutName names a cut of a recording.
type CutName struct {
	Text    string // as package cuts reads it
	InModel bool   // Text is rather a cut of the session's model, as [match.Result.Cut] reads it
	// Inclusive chooses how a cut that splits an unbuffered message is made whole:
	// the receive is done too. Otherwise the send is left undone.
	Inclusive bool
}

// resolveCut returns the cut nearest to a named one at which a replay can stand, and how it differs if it does.
func (s *Session) resolveCut(r *recording, name CutName) (cut course.Cut, caveat string, err error) {
	var named history.Cut
	switch {
	case name.InModel:
		named, err = s.modelCut(r, name.Text)
	case name.Text == "start":
		return r.Start(), "", nil
	case name.Text == "end":
		return r.End(), "", nil
	default:
		named, err = r.resolver.Resolve(name.Text)
	}
	if err == nil && name.Inclusive {
		cut = r.cutAround(named)
	} else if err == nil {
		cut, err = r.cutOf(named)
	}
	if err != nil {
		return nil, "", err
	}
	var moved []string
	for g, last := range r.End() {
		if goroutine := r.goroutines[uint32(g)]; goroutine != nil {
			if by := int(cut[g]) - int(min(named.Count(goroutine), uint64(last))); by != 0 {
				moved = append(moved, fmt.Sprintf("%s %+d", r.goroutineID(uint32(g)), by))
			}
		}
	}
	if len(moved) > 0 {
		caveat = "a replay keeps each object's order and each unbuffered message whole, so it stands at the nearest cut; in events: " + display.Few(moved)
	}
	return cut, caveat, nil
}

func (s *Session) modelCut(r *recording, path string) (_ history.Cut, err error) {
	if s.options.Model == nil {
		return nil, errors.New("the session has no model")
	} else if r.matched == nil {
		r.matched, err = match.Run(r.run, s.options.Model, match.Options{Trust: s.options.Replay.Trust})
		if err != nil {
			return nil, err
		}
	}
	return r.matched.Cut(path)
}

// SaveCut gives the session's position a name in its run, and returns how many events lie before it.
func (s *Session) SaveCut(name string) (events uint64, err error) {
	if err := cuts.CheckName(name); err != nil {
		return 0, err
	}
	err = s.withRecording(func(r *recording) error {
		cut, err := r.inRun(r.at)
		if err != nil {
			return err
		}
		events = r.at.Events()
		return cuts.Save(r.run, cuts.Saved{Name: name, About: "saved in the console", Cut: cut})
	})
	return events, err
}

// SavedCuts returns the names that cuts have in the recording, if the session is in one.
func (s *Session) SavedCuts() (names []string) {
	if s.past != nil {
		names, _ = cuts.Names(s.past.run) // GoTo says what is wrong with the folder
	}
	return names
}

// cutOf returns the cut nearest to one of the run's at which a replay can stand.
func (r *recording) cutOf(c history.Cut) (course.Cut, error) {
	c, err := cuts.Replayable(r.run, c)
	return r.cutAround(c), err
}

// cutAround returns the least cut at which a replay can stand that has all of c.
func (r *recording) cutAround(c history.Cut) course.Cut {
	wanted := r.Start()
	for number, g := range r.goroutines {
		wanted[number] = uint32(c.Count(g))
	}
	return r.Close(r.Start(), wanted)
}

// inRun is the inverse of cutOf. It adds what the cut needs of the run's other processes.
func (r *recording) inRun(c course.Cut) (history.Cut, error) {
	converted := r.run.Start()
	for number, g := range r.goroutines {
		converted[g.Index] = uint64(c[number])
	}
	if len(r.run.Processes) == 1 {
		return converted, nil
	}
	return r.resolver.Close(converted)
}
