package predicate

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
)

// ReadText returns the text of a predicate from the named file, or from input if the name is "-".
// It reads no more than it takes for [Parse] to refuse a text that is too long.
func ReadText(name string, input io.Reader) (string, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		input = file
	}
	text, err := io.ReadAll(io.LimitReader(input, MaxBytes+1))
	return string(text), err
}

// A Result is all that is known of a predicate in a run.
type Result struct {
	Run                  *history.Run
	Predicate            string
	Possibly, Definitely Answer
	Witness              history.Cut // or nil
	Unreachable          bool        // the witness is no cut of the run, but would be without the order that libraries gave it by accident
	Name                 string      // under which it has been saved, or ""
	Evidence             Evidence
	Caveats              []string
}

// Find asks whether p possibly and whether it definitely holds in run.
// The second question gets a tenth of the budget, unless thorough is set.
//
// Both disregard the order that libraries give by accident, as by logging. The witness keeps to it if any can.
func (p *Predicate) Find(run *history.Run, options Options, thorough bool) (*Result, error) {
	bound, err := p.bind(run, options, &incidentalOrder{kept: map[history.Object]bool{}})
	if err != nil {
		return nil, err
	}
	result := &Result{Run: run, Predicate: p.String()}
	result.Possibly, err = bound.Possibly()
	if err != nil {
		return nil, err
	}
	if !thorough {
		bound.Budget = max(bound.Budget/10, 1)
	}
	result.Definitely, err = bound.Definitely()
	if err != nil {
		return nil, err
	}
	if result.Definitely.Verdict == Yes && result.Possibly.Verdict != Yes {
		result.Possibly = result.Definitely
	}
	result.Witness = result.Possibly.Witness
	result.Caveats = bound.Caveats()
	if result.Witness == nil {
		return result, nil
	}
	if r := bound.recording; r.incidental.crosses(r.Graph, result.Witness) {
		strict, err := p.Bind(run, options)
		if err != nil {
			return nil, err
		}
		// An error here is of a state that the first search had no need to look at, and leaves its witness standing.
		answer, err := strict.Possibly()
		result.Unreachable = err != nil || answer.Witness == nil
		if !result.Unreachable {
			bound, result.Witness = strict, answer.Witness
		}
	}
	result.Evidence = bound.Explain(result.Witness)
	result.Caveats = append(result.Caveats, result.witnessCaveats()...)
	return result, nil
}

func (r *Result) witnessCaveats() (caveats []string) {
	if r.Unreachable {
		caveats = append(caveats, "the witness needs a logger, a pool or an HTTP server to have served the goroutines in another order; no replay can come to it, so it is not saved")
	}
	var names []string
	for _, g := range r.Evidence.Goroutines {
		names = append(names, g.earlyOrLate...)
	}
	slices.Sort(names)
	if len(names) > 0 {
		caveats = append(caveats, "a call into a library shows no variables, so the witness has "+strings.Join(slices.Compact(names), ", ")+" from the operation before or after it")
	}
	return caveats
}
