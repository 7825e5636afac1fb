package debugengine

import (
	"errors"
	"fmt"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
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
func (s *Session) resolveCut(r *recording, name CutName) (cut history.Cut, caveat string, err error) {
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
		cut = r.Close(r.Start(), named)
	} else if err == nil {
		cut, err = r.cutOf(named)
	}
	if err != nil {
		return nil, "", err
	}
	var moved []string
	reachable := r.End().Meet(named)
	for _, g := range r.goroutines {
		if by := int(cut.Count(g)) - int(reachable.Count(g)); by != 0 {
			moved = append(moved, fmt.Sprintf("%s %+d", r.goroutineID(g), by))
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
		r.matched, err = match.Run(r.run, s.options.Model, match.Options{Consent: s.options.Replay.Consent})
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
		events = r.Count(r.at)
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
func (r *recording) cutOf(c history.Cut) (history.Cut, error) {
	c, err := cuts.Replayable(r.run, c)
	return r.Close(r.Start(), c), err
}

// inRun adds to a cut of the replay what it needs of the run's other processes.
func (r *recording) inRun(c history.Cut) (history.Cut, error) {
	if len(r.run.Processes) == 1 {
		return c, nil
	}
	return r.resolver.Close(c)
}
