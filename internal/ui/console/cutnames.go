package console

import (
	"fmt"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/course"
	"github.com/ddgen/ddgen/internal/query/match"
)

const cutHelp = `A cut is one of:

  before|after PATH       an abstract event of the --model, such as Round[3].Merge
  mismatch                where the run first differs from that model
  before|after EVENT      an event, by the id that 'ddgen events' gives it
  before|after group EVENT, before|after molecule EVENT
` + cuts.Forms

// cutNamed returns the cut nearest to a named one at which a replay can stand, and how it differs if it does.
func (s *Session) cutNamed(r *recording, name string) (cut course.Cut, difference string, err error) {
	switch name {
	case "start":
		return r.Start(), "", nil
	case "end":
		return r.End(), "", nil
	}
	named, err := s.resolve(r, name)
	if err != nil {
		return nil, "", err
	}
	// After an unbuffered send, its receive is done too. Any other cut leaves such a send undone.
	if side, _ := cutWord(name); side == "after" || strings.HasPrefix(name, cuts.After+":") {
		cut = r.cutAround(named)
	} else {
		cut, err = r.cutOf(named)
		if err != nil {
			return nil, "", err
		}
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
		difference = "a replay keeps each object's order and each unbuffered message whole, so it stands at the nearest cut; in events: " + few(moved)
	}
	return cut, difference, nil
}

// sides has the words of package cuts for before and after an event, its group and its molecule.
var sides = map[string]map[string]string{
	"before": {"": cuts.Reset, "group": cuts.GroupStart, "molecule": cuts.MoleculeStart},
	"after":  {"": cuts.After, "group": cuts.GroupEnd, "molecule": cuts.MoleculeEnd},
}

// translateCut returns the name that package cuts has for a cut, or "" if it is the model's.
func (s *Session) translateCut(name string) (string, error) {
	side, subject := cutWord(name)
	unit, event := cutWord(subject)
	switch words := sides[side]; {
	case name == match.MismatchCut && s.Model != nil:
	case words == nil:
		return name, nil
	case subject == "":
		return "", errUsage
	case event != "" && words[unit] != "":
		return words[unit] + ":" + event, nil
	case strings.Contains(subject, "@"):
		return words[""] + ":" + subject, nil
	case s.Model == nil:
		return "", fmt.Errorf("%s is no event's id, and abstract events need a model; start the console with --model FILE", subject)
	}
	return "", nil
}

func (s *Session) resolve(r *recording, name string) (history.Cut, error) {
	if translated, err := s.translateCut(name); err != nil {
		return nil, err
	} else if translated != "" {
		return r.resolver.Resolve(translated)
	}
	if r.matched == nil {
		matched, err := match.Run(r.run, s.Model, match.Options{Trust: s.Replay.Trust})
		if err != nil {
			return nil, err
		}
		r.matched = matched
	}
	return r.matched.Cut(name)
}

// wholeCut is inRun with what the cut needs of the run's other processes.
func (r *recording) wholeCut(c course.Cut) (history.Cut, error) {
	if len(r.run.Processes) == 1 {
		return r.inRun(c), nil
	}
	return r.resolver.Close(r.inRun(c))
}

func (s *Session) cutNames(before []string) []string {
	if n := len(before); n > 0 && sides[before[n-1]] != nil {
		return []string{"group", "molecule"}
	}
	names := []string{"start", "end", "before", "after", cuts.Snapshot + ":last"}
	if s.Model != nil {
		names = append(names, match.MismatchCut)
	}
	if s.past != nil {
		saved, _ := cuts.Names(s.past.run) // goto says what is wrong with the folder
		names = append(names, saved...)
	}
	return names
}
