package findreport

import (
	"encoding/json"
	"io"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/predicate"
)

type resultJSON struct {
	Predicate  string       `json:"predicate"`
	Possibly   answerJSON   `json:"possibly"`
	Definitely answerJSON   `json:"definitely"`
	Witness    *witnessJSON `json:"witness,omitempty"`
	Notes      []string     `json:"notes,omitempty"`
}

type answerJSON struct {
	Verdict  string `json:"verdict"`
	Why      string `json:"why,omitempty"`
	RanOut   bool   `json:"ran_out,omitempty"`
	Searched uint64 `json:"searched"`
}

type witnessJSON struct {
	Name       string                `json:"name,omitempty"`
	Cut        map[string]uint64     `json:"cut"`
	Goroutines []goroutineJSON       `json:"goroutines"`
	InTransit  []display.EventJSON   `json:"in_transit,omitempty"`
	Chains     [][]display.EventJSON `json:"chains,omitempty"`
	Apart      int64                 `json:"apart,omitempty"`
}

type goroutineJSON struct {
	ID     string              `json:"id"`
	Func   string              `json:"func"`
	Pos    string              `json:"pos,omitempty"`
	Ended  bool                `json:"ended,omitempty"`
	Latest *display.EventJSON  `json:"latest,omitempty"`
	Calls  []display.EventJSON `json:"calls,omitempty"`
	Vars   json.RawMessage     `json:"vars,omitempty"`
}

// WriteJSON prints the result as one object on one line.
func WriteJSON(w io.Writer, r *predicate.Result) error {
	answer := func(a predicate.Answer) answerJSON { return answerJSON{a.Verdict.String(), a.Why, a.RanOut, a.Visited} }
	out := resultJSON{Predicate: r.Predicate, Possibly: answer(r.Possibly), Definitely: answer(r.Definitely), Notes: r.Caveats}
	if r.Witness != nil {
		out.Witness = &witnessJSON{
			Name: r.Name, Cut: r.Witness.ByID(r.Run), Goroutines: []goroutineJSON{}, InTransit: eventsOf(r.Evidence.Transit...), Apart: int64(r.Evidence.Apart),
		}
		for _, s := range r.Evidence.Goroutines {
			out.Witness.Goroutines = append(out.Witness.Goroutines, goroutineOf(s))
		}
		for _, chain := range r.Evidence.Chains {
			out.Witness.Chains = append(out.Witness.Chains, eventsOf(chain...))
		}
	}
	return display.WriteJSON(w, out)
}

func goroutineOf(s predicate.GoroutineState) goroutineJSON {
	g := goroutineJSON{ID: s.ID(), Func: s.Function(), Ended: s.Ended, Calls: eventsOf(s.Calls...)}
	if s.Next.Site != nil {
		g.Pos = history.Position(s.Next.Site)
	}
	if s.Latest.Exists() {
		g.Latest = &eventsOf(s.Latest)[0]
	}
	if s.Vars != nil {
		g.Vars = s.Vars.AppendJSON(nil)
	}
	return g
}

func eventsOf(steps ...predicate.Step) (events []display.EventJSON) {
	for _, s := range steps {
		e := display.EventJSON{ID: s.ID(), Kind: s.Kind.String(), Pos: history.Position(s.Site), Name: nameOf(s)}
		if s.Object.Exists() {
			e.Object = s.Object.ID()
		}
		if s.Value != nil {
			e.Value = s.Value.AppendJSON(nil)
		}
		events = append(events, e)
	}
	return events
}
