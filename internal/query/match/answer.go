package match

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// Questions are what ddgen match is asked beside the verdict.
type Questions struct {
	Options
	ModelPath string   // for the description of saved cuts
	Relations []string // each is two paths with a space between
	Cuts      []string // moments to save in the run, such as "before Round[3]"
}

// An Answer is a report together with the answers to [Questions]. Its JSON is that of ddgen match --json.
type Answer struct {
	*Report
	Relations []relatedPair `json:"relations"`
	Cuts      []savedCut    `json:"cuts"`

	result *Result
}

type relatedPair struct {
	First  string `json:"first"`
	Second string `json:"second"`
	Comparison
}

type savedCut struct {
	Name   string            `json:"name"`
	Moment string            `json:"moment"`
	Cut    map[string]uint64 `json:"cut"`
}

// Ask matches run against a model and answers the questions. A failed match also saves the cut [MismatchCut];
// if the run cannot be written to, note is told so.
func Ask(run *history.Run, file *model.File, questions Questions, note func(format string, args ...any)) (*Answer, error) {
	result, err := Run(run, file, questions.Options)
	if err != nil {
		return nil, err
	}
	a := &Answer{Relations: []relatedPair{}, Cuts: []savedCut{}, result: result}
	a.Report, err = result.Report()
	if err != nil {
		return nil, err
	}
	for _, paths := range questions.Relations {
		if err := a.relate(paths); err != nil {
			return nil, fmt.Errorf("--relate: %w", err)
		}
	}
	for _, moment := range questions.Cuts {
		if err := a.saveCut(questions.ModelPath, moment); err != nil {
			return nil, fmt.Errorf("--cut: %w", err)
		}
	}
	if err := a.saveCut(questions.ModelPath, MismatchCut); err != nil && !errors.Is(err, errNoMismatch) {
		note("warning: %s", display.Clean(err.Error()))
	}
	return a, nil
}

func (a *Answer) relate(paths string) error {
	words := strings.Fields(paths)
	if len(words) != 2 {
		return fmt.Errorf("expected two paths with a space between, as in 'Round[1] Round[2]', found %q", paths)
	}
	first, err := a.result.Find(words[0])
	if err != nil {
		return err
	}
	second, err := a.result.Find(words[1])
	if err != nil {
		return err
	}
	comparison, err := a.result.Relate(first, second)
	a.Relations = append(a.Relations, relatedPair{words[0], words[1], comparison})
	return err
}

var notInCutName = regexp.MustCompile(`[^a-z0-9_]+`)

// saveCut saves "before Round[3]" as before-round-3.
func (a *Answer) saveCut(modelPath, moment string) error {
	name := notInCutName.ReplaceAllString(strings.ToLower(moment), "-")
	name = strings.Trim(name[:min(len(name), 100)], "-")
	for _, saved := range a.Cuts {
		if saved.Moment == moment {
			return nil
		} else if saved.Name == name {
			return fmt.Errorf("%q and %q would both be saved as %s; save one at a time", saved.Moment, moment, name)
		}
	}
	cut, err := a.result.Cut(moment)
	if err == nil {
		err = cuts.Save(a.result.run, cuts.Saved{Name: name, About: moment + ", of " + modelPath, Cut: cut})
	}
	if err == nil {
		a.Cuts = append(a.Cuts, savedCut{name, moment, cut.ByID(a.result.run)})
	}
	return err
}
