package predicate

import (
	"io"
	"os"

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
	Name                 string      // under which it has been saved, or ""
	Evidence             Evidence
	Caveats              []string
}

// Find asks whether p possibly and whether it definitely holds in run.
// The second question gets a tenth of the budget, unless thorough is set.
func (p *Predicate) Find(run *history.Run, options Options, thorough bool) (*Result, error) {
	bound, err := p.Bind(run, options)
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
	if result.Witness != nil {
		result.Evidence = bound.Explain(result.Witness)
	}
	result.Caveats = bound.Caveats()
	return result, nil
}
