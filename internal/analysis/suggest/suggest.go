// Package suggest writes a first model from good runs.
//
// The model must match those runs, should match other good ones, and must fail a run that
// lacks their events or has others. So what every sample did is required, unless the schedule
// decided it, and an event that stands in a loop of the source may repeat however often it did.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
	"github.com/ddgen/ddgen/logging/trace"
)

// watched are the kinds of event that a suggested model speaks of. How often
// a lock is taken or a connection is read says more of the schedule than of the protocol.
var watched = []trace.Kind{trace.Go, trace.Send, trace.Recv, trace.Close, trace.Done, trace.Wait, trace.Mark, trace.NetDial, trace.NetAccept}

// locking are the kinds of event that a model only requires to happen at all.
var locking = []trace.Kind{trace.Lock, trace.RLock}

// A Sampler gathers what the goroutines of some runs did. Its zero value is ready to use.
type Sampler struct {
	roles     map[roleName]*role
	runs      map[string]int  // how many had each program
	tests     map[string]bool // the programs that have subtests
	dependent map[string]bool // the programs with events in a dependency, whose names a model might say by accident
	sources   sources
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
	samples  [][]int32      // of each goroutine, its symbols' numbers
	runs     int            // how many had it
	crowded  bool           // a run had several
	certain  int            // how many runs could not have lacked it
	steady   map[string]int // for each atom, in how many runs it was steady or common
	spawned  bool           // a go statement started a goroutine
	ended    bool           // a goroutine was seen to its end
	cutShort bool           // a goroutine was still running at the end
	peers    []*role        // the handlers that have shared a goroutine with it, directly or not, and itself; or nil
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
	chosen   bool // one depended on what a select chose
}

// Add takes in a run.
func (s *Sampler) Add(run *history.Run) error {
	graph, err := eventgraph.Load(run, nil)
	if err != nil {
		return err
	}
	if s.roles == nil {
		s.roles, s.runs, s.tests, s.dependent = map[roleName]*role{}, map[string]int{}, map[string]bool{}, map[string]bool{}
	}
	for _, p := range run.Processes {
		s.dependent[p.Program()] = s.dependent[p.Program()] || slices.ContainsFunc(p.Sites(), model.InDependency)
	}
	in := &sample{Sampler: s, survey: newSurvey(graph), subtests: map[*trace.Site]bool{}, numbers: map[use]int32{}, shares: map[*role]*share{}}
	for _, g := range run.Goroutines {
		in.subtests[g.Site] = in.subtests[g.Site] || g.Origin == history.Test
	}
	// Symbols are numbered as they are met, so the order must not be the schedule's. A parent's id comes before its children's.
	for _, g := range slices.SortedFunc(slices.Values(run.Goroutines), func(a, b *history.Goroutine) int { return cmp.Compare(a.ID(), b.ID()) }) {
		if in.isUsers(g) {
			in.add(g)
		}
	}
	programs := map[string]bool{}
	for r, own := range in.shares {
		programs[r.program] = true
		r.count(own)
	}
	for program := range programs {
		s.runs[program]++
	}
	return nil
}

// A sample is a run that is being taken in.
type sample struct {
	*Sampler
	*survey
	subtests map[*trace.Site]bool // the calls of t.Run, which are no part of a protocol
	numbers  map[use]int32        // of symbols
	shares   map[*role]*share
}

type use struct {
	role  *role
	label uint32
}

// A share is what a role did in one run.
type share struct {
	goroutines int
	certain    bool
	weights    map[string]int // of each atom: its events, where a steady one counts as much evidence as is needed
}

func (r *role) count(s *share) {
	r.runs++
	r.crowded = r.crowded || s.goroutines > 1
	if s.certain {
		r.certain++
	}
	for atom, weight := range s.weights {
		if weight >= evidence {
			r.steady[atom]++
		}
	}
}

// isUsers reports whether a model that names no library sees g.
func (in *sample) isUsers(g *history.Goroutine) bool {
	return !g.Site.Library || isRoot(g) || model.IsTask(g) || g.Block != nil && !g.Block.Site.Library ||
		slices.ContainsFunc(in.graph.Events(g.Index), func(n eventgraph.Node) bool { return !in.graph.Label(n).Site.Library })
}

func (in *sample) add(g *history.Goroutine) {
	r := in.roleOf(g)
	for _, handler := range model.Handlers(g) {
		r.share(in.roleNamed(roleName{program: r.program, function: handler}))
	}
	if in.shares[r] == nil {
		in.shares[r] = &share{weights: map[string]int{}}
	}
	own, settled := in.shares[r], in.settles(g)
	selects := choice{always: g.Origin == history.Spawned && in.chosen[g.Site]}
	var numbers []int32
	for _, n := range in.graph.Events(g.Index) {
		label := in.graph.Label(n)
		var atom string
		var chosen bool
		switch {
		case label.Site.Library && label.Kind == trace.Go && !label.Folded:
			in.chosen[label.Site] = selects.always || selects.open
			continue
		case label.Site.Library:
			continue
		case label.Kind == trace.Go && in.subtests[label.Site]:
			in.tests[r.program] = true
			continue
		case label.Kind == trace.Default:
			selects.decides(&setting{isCase: true, function: in.sources.settingOf(label.Site).function}, false)
			continue
		case slices.Contains(locking, label.Kind):
			atom, chosen = atomOf(label), selects.decides(new(in.sources.settingOf(label.Site)), false)
		case slices.Contains(watched, label.Kind):
			number := in.numberOf(r, g, n)
			s := r.symbols[number]
			atom, chosen = s.atom, selects.decides(&s.setting, s.own)
			numbers, s.chosen, s.unjoined = append(numbers, number), s.chosen || chosen, s.unjoined || !in.joined[n]
		default:
			continue
		}
		if earlier, known := in.chosen[label.Site]; label.Kind == trace.Go {
			in.chosen[label.Site] = chosen && (earlier || !known)
		}
		switch steady := !chosen && (in.joined[n] || settled); {
		case label.Flags&trace.Panicked != 0:
		case steady:
			own.weights[atom], own.certain = evidence, true
		default:
			own.weights[atom]++
		}
	}
	r.samples = append(r.samples, numbers)
	r.spawned = r.spawned || g.Origin == history.Spawned && (!g.Site.Library || model.IsTask(g))
	r.ended = r.ended || isRoot(g) || g.Last.Kind == trace.End
	r.cutShort = r.cutShort || !isRoot(g) && g.Last.Kind != trace.End && g.Block == nil
	own.goroutines, own.certain = own.goroutines+1, own.certain || in.isCertain(g)
}

func (in *sample) numberOf(r *role, g *history.Goroutine, n eventgraph.Node) int32 {
	key := use{r, in.graph.LabelNumber(n)}
	number, known := in.numbers[key]
	if !known {
		number = in.symbol(r, g, in.graph.Label(n))
		in.numbers[key] = number
	}
	return number
}

// Doubt says why a process makes a poor sample, or returns "".
func Doubt(p *history.Process) string {
	switch exit := p.Trace.Exit; {
	case exit != nil && (exit.Status != 0 || exit.Signal != ""), p.Quit != nil && *p.Quit != 0:
		return "failed, and the model will allow whatever went wrong"
	case p.Running(), p.Trace.Damage != "":
		return "has only a part of its events in the trace, and the model will not match a whole run"
	case p.Trace.Horizon != 0:
		return "has only its last epochs in the trace, and the model will not match a whole run"
	}
	return ""
}

func (s *Sampler) roleOf(g *history.Goroutine) *role {
	name := roleName{program: g.Process.Program(), function: model.FunctionOf(g)}
	if g.Origin == history.Test {
		name.function, _, name.subtests = strings.Cut(name.function, "/")
	}
	return s.roleNamed(name)
}

// share notes that one goroutine ran both r and other.
func (r *role) share(other *role) {
	if r == other || slices.Contains(r.peers, other) {
		return
	}
	peers := slices.Concat(r.peers, other.peers, []*role{r, other})
	slices.SortFunc(peers, compareRoles)
	peers = slices.Compact(peers)
	for _, peer := range peers {
		peer.peers = peers
	}
}

func (s *Sampler) roleNamed(name roleName) *role {
	if s.roles[name] == nil {
		s.roles[name] = &role{roleName: name, numbers: map[symbolName]int32{}, steady: map[string]int{}}
	}
	return s.roles[name]
}

func atomOf(label *eventgraph.Label) string {
	atom := label.Kind.String()
	if label.Kind == trace.Recv && label.Flags&trace.Closed != 0 {
		atom = model.Closed
	}
	if label.Site.Name != "" {
		atom += " " + model.Quote(label.Site.Name)
	}
	return atom
}

func (s *Sampler) symbol(r *role, g *history.Goroutine, label *eventgraph.Label) int32 {
	atom := atomOf(label)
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
		if label.Kind == trace.Done && g.Origin == history.Spawned && !g.Site.Library && name.position == history.Position(g.Site) {
			added = &symbol{atom: atom, kind: label.Kind, own: true, final: true}
		}
		r.numbers[name], r.symbols = number, append(r.symbols, added)
	}
	return number
}

// isCertain reports whether every run can be expected to have a goroutine such as g.
func (s *Sampler) isCertain(g *history.Goroutine) bool {
	if g.Origin != history.Spawned || g.Site.Library {
		return isRoot(g)
	}
	around := s.sources.settingOf(g.Site)
	return isRoot(g.Parent) && around.begins(g.Parent) && around.isSureAfter(nil, true)
}
