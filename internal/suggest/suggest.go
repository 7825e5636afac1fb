// Package suggest writes a first model from good runs.
//
// The model must match those runs, and should match other good ones. So it holds
// only what the source, where that can be read, gives reason to expect again: an
// event in a branch is optional, and one in a loop may repeat however often it did.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/causality"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/model"
	"github.com/ddgen/ddgen/logging/trace"
)

// watched are the kinds of event that a suggested model speaks of. How often
// a lock is taken or a connection is read says more of the schedule than of the protocol.
var watched = []trace.Kind{trace.Go, trace.Send, trace.Recv, trace.Close, trace.Done, trace.Wait, trace.Mark, trace.NetDial, trace.NetAccept}

// A Sampler gathers what the goroutines of some runs did. Its zero value is ready to use.
type Sampler struct {
	roles   map[roleName]*role
	runs    map[string]int // how many had each program
	sources sources
}

type roleName struct {
	program, function string
	subtests          bool // of the test called function
}

// A role is the goroutines of a program that run one function.
type role struct {
	roleName
	symbols  []*symbol
	numbers  map[symbolName]int32
	samples  [][]int32 // of each goroutine, its symbols' numbers
	runs     int       // how many had it
	crowded  bool      // a run had several
	doubtful bool      // another run may lack it
	cutShort bool      // a goroutine was still running at the end
}

type symbolName struct{ atom, position string }

// A symbol is the events of one kind at one site.
type symbol struct {
	setting
	atom     string
	kind     trace.Kind
	own      bool // it stands in the function that the goroutine began with
	final    bool // it is the Done with which a goroutine of WaitGroup.Go ends
	unjoined bool // the program could have ended without waiting for one
}

// Add takes in a run.
func (s *Sampler) Add(run *history.Run) error {
	graph, err := causality.Load(run, nil)
	if err != nil {
		return err
	}
	if s.roles == nil {
		s.roles, s.runs = map[roleName]*role{}, map[string]int{}
	}
	joined, present, programs := awaited(graph), map[*role]bool{}, map[string]bool{}
	subtests := map[*trace.Site]bool{} // the calls of t.Run, which are no part of a protocol
	for _, g := range run.Goroutines {
		subtests[g.Site] = subtests[g.Site] || g.Origin == history.Test
	}
	type use struct {
		role  *role
		label uint32
	}
	numbers := map[use]int32{}
	// Symbols are numbered as they are met, so the order must not be the schedule's.
	for _, g := range slices.SortedFunc(slices.Values(run.Goroutines), func(a, b *history.Goroutine) int { return cmp.Compare(a.ID(), b.ID()) }) {
		r := s.roleOf(g)
		if r.crowded = r.crowded || present[r]; !present[r] {
			r.runs++
		}
		present[r], programs[r.program] = true, true
		var sample []int32
		for _, n := range graph.Lane(g) {
			if label := graph.Label(n); !slices.Contains(watched, label.Kind) || label.Kind == trace.Go && subtests[label.Site] {
				continue
			}
			number, known := numbers[use{r, graph.LabelNumber(n)}]
			if !known {
				number = s.symbol(r, g, graph.Label(n))
				numbers[use{r, graph.LabelNumber(n)}] = number
			}
			sample, r.symbols[number].unjoined = append(sample, number), r.symbols[number].unjoined || !joined[n]
		}
		r.samples = append(r.samples, sample)
		r.cutShort = r.cutShort || g.Origin != history.Main && g.Origin != history.Test && g.Last.Kind != trace.End && g.Block == nil
		r.doubtful = r.doubtful || !s.isCertain(g)
	}
	for program := range programs {
		s.runs[program]++
	}
	return nil
}

// Doubt says why a process makes a poor sample, or returns "".
func Doubt(p *history.Process) string {
	switch exit := p.Trace.Exit; {
	case exit != nil && (exit.Status != 0 || exit.Signal != ""), p.Quit != nil && *p.Quit != 0:
		return "failed, and the model will allow whatever went wrong"
	case p.Trace.Horizon != 0:
		return "has only its last epochs in the trace, and the model will not match a whole run"
	}
	return ""
}

func (s *Sampler) roleOf(g *history.Goroutine) *role {
	name := roleName{program: g.Process.Program(), function: g.Function()}
	if g.Origin == history.Test {
		name.function, _, name.subtests = strings.Cut(name.function, "/")
	}
	if s.roles[name] == nil {
		s.roles[name] = &role{roleName: name, numbers: map[symbolName]int32{}}
	}
	return s.roles[name]
}

func (s *Sampler) symbol(r *role, g *history.Goroutine, label *causality.Label) int32 {
	atom := label.Kind.String()
	if label.Kind == trace.Recv && label.Flags&trace.Closed != 0 {
		atom = model.Closed
	}
	if label.Site.Name != "" {
		atom += " " + model.Quote(label.Site.Name)
	}
	if label.Flags&trace.Panicked != 0 {
		atom = "(" + atom + " | _)" // only _ takes one that panicked, and only a mention has it watched
	}
	name := symbolName{atom, history.Position(label.Site)}
	number, known := r.numbers[name]
	if !known {
		number = int32(len(r.symbols))
		around := s.sources.settingOf(label.Site)
		if label.Flags&trace.Closed != 0 {
			around.leaveRange()
		}
		added := &symbol{setting: around, atom: atom, kind: label.Kind, own: around.begins(g)}
		if label.Kind == trace.Done && g.Origin == history.Spawned && name.position == history.Position(g.Site) {
			added = &symbol{atom: atom, kind: label.Kind, own: true, final: true}
		}
		r.numbers[name], r.symbols = number, append(r.symbols, added)
	}
	return number
}

// isCertain reports whether every run can be expected to have a goroutine such as g.
func (s *Sampler) isCertain(g *history.Goroutine) bool {
	if g.Origin != history.Spawned {
		return g.Origin == history.Main || g.Origin == history.Test
	}
	around := s.sources.settingOf(g.Site)
	return (g.Parent.Origin == history.Main || g.Parent.Origin == history.Test) && around.begins(g.Parent) && around.isSureAfter(nil, true)
}

// awaited returns, by Node, the events that a main goroutine or a test could not have ended without.
// Who had a lock first, or made room in a buffer, does not count: it may be otherwise next time.
func awaited(graph *causality.Graph) []bool {
	needed := make([]bool, graph.Len()+1)
	for n := causality.Node(graph.Len()); n > causality.None; n-- {
		origin := graph.Goroutine(n).Origin
		if needed[n] = needed[n] || origin == history.Main || origin == history.Test; !needed[n] {
			continue
		}
		needed[graph.Previous(n)], needed[graph.From(n)] = true, true
		for _, cause := range graph.After(n) {
			switch graph.Label(cause).Kind {
			case trace.Recv:
				needed[cause] = needed[cause] || graph.From(cause) == graph.Previous(n)
			case trace.Unlock, trace.RUnlock, trace.Store, trace.Put:
			default:
				needed[cause] = true
			}
		}
	}
	return needed
}
