package suggest

import (
	"go/ast"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/scc"
	"github.com/ddgen/ddgen/logging/trace"
)

const (
	maxDepth  = 3  // of loops within loops
	evidence  = 32 // so many samples without an exception make an event required, whatever the source and the schedule say
	fewRounds = 3  // so many are enough for an event within a loop, if the schedule has no say in it
)

// A factor is an atom, or a choice between sequences of factors.
type factor struct {
	atom               string
	choices            [][]*factor
	optional, repeated bool
	unjoined           bool
}

// A scope is the body of the loops that an inference is within.
type scope struct {
	loops []ast.Node // those of the source that are accounted for
	head  *symbol    // that begins each round, or nil outside loops
	depth int
}

// loopOf returns the outermost loop around a symbol that is not accounted for, or nil.
func (in scope) loopOf(s *symbol) ast.Node {
	for _, guard := range s.guards {
		if isLoop(guard) && !slices.Contains(in.loops, guard) {
			return guard
		}
	}
	return nil
}

// infer returns a sequence that matches every sample.
//
// As in the CRX algorithm (Bex and others, 2006), the symbols that can follow one
// another round a circle form one factor, and the factors follow in the order of the
// graph. Here a factor's stretches are then cut into rounds, and inferred in turn.
func (r *role) infer(samples [][]int32, in scope) (sequence []*factor) {
	components, componentOf := r.components(samples, in)
	stretches := make([][][]int32, len(components))
	owners := make([][]int, len(components)) // the sample of each stretch
	for k, sample := range samples {
		for len(sample) > 0 {
			c, length := componentOf[sample[0]], 1
			for length < len(sample) && componentOf[sample[length]] == c {
				length++
			}
			stretches[c], sample = append(stretches[c], sample[:length]), sample[length:]
			owners[c] = append(owners[c], k)
		}
	}
	leader := -1 // the component that began the last of sequence, if that is an optional single event
	for c, component := range components {
		f, first := r.factor(component, stretches[c], in), r.symbols[stretches[c][0][0]]
		f.optional = len(stretches[c]) < len(samples) || !r.isRequired(first, f.repeated, len(samples), in)
		f.unjoined = slices.ContainsFunc(component, func(number int32) bool { return r.symbols[number].unjoined })
		if leader >= 0 && f.optional && !f.repeated && !f.unjoined && slices.Equal(owners[c], owners[leader]) && first.follows(r.symbols[components[leader][0]]) {
			sequence[len(sequence)-1].extend(f)
			continue
		}
		sequence, leader = append(sequence, f), -1
		if f.optional && !f.repeated {
			leader = c
		}
	}
	return sequence
}

// follows reports whether the source has s come whenever earlier has.
func (s *symbol) follows(earlier *symbol) bool {
	return !s.isCase && s.pos != earlier.pos && s.isSureAfter(&earlier.setting, false)
}

// extend turns a? and b? into (a; b)?.
func (f *factor) extend(next *factor) {
	if f.choices == nil {
		f.atom, f.choices = "", [][]*factor{{{atom: f.atom}}}
	}
	f.choices[0] = append(f.choices[0], &factor{atom: next.atom})
}

// isRequired judges a factor that begins with s, and that all of so many samples have.
func (r *role) isRequired(s *symbol, repeated bool, samples int, in scope) bool {
	switch {
	case s == in.head, s.final && in.head == nil:
		return true
	case s.isCase, repeated && r.crowded && s.kind == trace.Recv: // the others may take all the work
		return false
	case samples >= evidence:
		return true
	case !s.chosen && in.head != nil && samples >= fewRounds:
		return true
	case !s.chosen && in.head == nil && (!r.crowded || !repeated && !r.dependsOnShare(s)):
		return true
	case in.head != nil:
		return s.isSureAfter(&in.head.setting, true)
	}
	return s.own && s.isSureAfter(nil, true)
}

// dependsOnShare reports whether s stands in a branch, in goroutines that may share out their work in another way next time.
func (r *role) dependsOnShare(s *symbol) bool {
	competes := func(other *symbol) bool {
		return other.kind == trace.Recv && (!other.own || slices.ContainsFunc(other.guards, isLoop))
	}
	return (len(s.guards) > 0 || !s.own) && slices.ContainsFunc(r.symbols, competes)
}

func (r *role) factor(component []int32, stretches [][]int32, in scope) *factor {
	if len(component) == 1 {
		s := r.symbols[component[0]]
		// A function that the goroutine calls may be called again.
		mayRecur := !s.own && s != in.head && (in.head == nil || s.function == nil || s.function != in.head.function) && len(stretches) < evidence
		return &factor{atom: s.atom, repeated: mayRecur || in.loopOf(s) != nil || slices.ContainsFunc(stretches, func(stretch []int32) bool { return len(stretch) > 1 })}
	}
	// A round begins where a stretch does, and at each case of a select.
	var heads []int32
	for _, number := range component {
		if s := r.symbols[number]; s.isCase || in.depth == maxDepth || slices.ContainsFunc(stretches, func(stretch []int32) bool { return stretch[0] == number }) {
			heads = append(heads, number)
		}
	}
	rounds, scopes := map[int32][][]int32{}, map[int32]scope{}
	for _, head := range heads {
		scopes[head] = scope{append(slices.Clip(in.loops), in.loopOf(r.symbols[head])), r.symbols[head], in.depth + 1}
	}
	for _, stretch := range stretches {
		for len(stretch) > 0 {
			head, length := stretch[0], 1
			for inner := scopes[head].loopOf(r.symbols[head]) != nil; inner && length < len(stretch) && stretch[length] == head; {
				length++
			}
			for length < len(stretch) && scopes[stretch[length]].head == nil {
				length++
			}
			rounds[head], stretch = append(rounds[head], stretch[:length]), stretch[length:]
		}
	}
	f := &factor{repeated: true}
	for _, head := range heads {
		f.choices = append(f.choices, r.infer(rounds[head], scopes[head]))
	}
	return f
}

// components returns the strongly connected components of the graph of which symbol
// follows which, each before those that follow it. The symbols of one loop of the source are connected too.
func (r *role) components(samples [][]int32, in scope) (components [][]int32, componentOf map[int32]int) {
	var order []int32
	next, linked := map[int32][]int32{}, map[[2]int32]bool{}
	link := func(a, b int32) {
		if !linked[[2]int32{a, b}] {
			linked[[2]int32{a, b}], next[a] = true, append(next[a], b)
		}
	}
	met, firstIn := map[int32]bool{}, map[ast.Node]int32{}
	for _, sample := range samples {
		for i, number := range sample {
			if i > 0 {
				link(sample[i-1], number)
			}
			if met[number] {
				continue
			}
			met[number], order = true, append(order, number)
			loop := in.loopOf(r.symbols[number])
			if first, ok := firstIn[loop]; ok {
				link(first, number)
				link(number, first)
			} else if loop != nil {
				firstIn[loop] = number
			}
		}
	}
	// The search finds the last component first. It takes symbols backwards too, so that those with no order keep that of the samples.
	roots := slices.Clone(order)
	slices.Reverse(roots)
	found := scc.Find(len(r.symbols), slices.Values(roots), func(number int32, i int) (int32, bool) {
		if i == len(next[number]) {
			return 0, false
		}
		return next[number][len(next[number])-1-i], true
	}, func([]int32) { components = append(components, nil) })
	componentOf = map[int32]int{}
	for _, number := range order {
		componentOf[number] = len(components) - 1 - int(found[number])
		components[componentOf[number]] = append(components[componentOf[number]], number)
	}
	return components, componentOf
}
