// Package automaton runs a model's patterns over the events of one goroutine.
//
// A pattern becomes a Thompson automaton, whose sets of states are worked out
// as they are needed and then remembered. So an event usually costs one look-up,
// and at worst time in proportion to the pattern. Nothing backtracks.
package automaton

import (
	"encoding/binary"
	"slices"

	"github.com/ddgen/ddgen/internal/analysis/model"
)

// A Symbol of the alphabet stands for the events that fit the same atoms.
type Symbol uint32

// Unwatched is the symbol of the events that patterns pass over.
const Unwatched Symbol = 0

// An Alphabet numbers atoms and symbols. Its zero value is ready to use.
type Alphabet struct {
	Atoms []*model.Atom // by number; those with the same text are one

	numbers map[string]int32
	fits    [][]int32 // by Symbol-1
	symbols map[string]Symbol
}

// Number returns the number of an atom, which it adds if it is new.
func (a *Alphabet) Number(atom *model.Atom) int32 {
	number, known := a.numbers[atom.Text]
	if !known {
		if a.numbers == nil {
			a.numbers = map[string]int32{}
		}
		number = int32(len(a.Atoms))
		a.Atoms, a.numbers[atom.Text] = append(a.Atoms, atom), number
	}
	return number
}

// Symbol returns the symbol of a watched event that fits these atoms, which are in increasing order.
func (a *Alphabet) Symbol(atoms []int32) Symbol {
	key := appendKey(make([]byte, 0, 32), atoms)
	symbol, known := a.symbols[string(key)]
	if !known {
		if a.symbols == nil {
			a.symbols = map[string]Symbol{}
		}
		a.fits = append(a.fits, slices.Clone(atoms))
		symbol = Symbol(len(a.fits))
		a.symbols[string(key)] = symbol
	}
	return symbol
}

// Fits reports whether the events of a symbol fit an atom.
func (a *Alphabet) Fits(symbol Symbol, atom int32) bool {
	_, found := slices.BinarySearch(a.fits[symbol-1], atom)
	return found
}

// Unused returns the atoms that no symbol fits.
func (a *Alphabet) Unused() (unused []*model.Atom) {
	used := make([]bool, len(a.Atoms))
	for _, number := range slices.Concat(a.fits...) {
		used[number] = true
	}
	for number, atom := range a.Atoms {
		if !used[number] {
			unused = append(unused, atom)
		}
	}
	return unused
}

func appendKey(key []byte, numbers []int32) []byte {
	for _, n := range numbers {
		key = binary.AppendUvarint(key, uint64(n))
	}
	return key
}

// A Context is a use of a behavior. The nil Context is outside all.
type Context struct {
	Name  string
	Outer *Context
	depth int
}

// Depth returns how many behaviors c is within, itself included.
func (c *Context) Depth() int {
	if c == nil {
		return 0
	}
	return c.depth
}

// A node takes an event if it has a pattern. Otherwise it leads to next, or failing that to other.
type node struct {
	pattern     *model.Pattern
	atoms       []int32
	next, other int32
	context     *Context
}

const (
	accept  = 0  // the node at the end
	nowhere = -1 // in place of a node
)

// An Automaton is a compiled pattern.
type Automaton struct {
	HasBehaviors bool

	alphabet *Alphabet
	spend    func(work int)
	nodes    []node
	entry    int32
	before   [][]int32 // for each node, those that lead to it

	forward, backward cache
	seen              []uint32 // for each node, the latest search that came to it
	search            uint32
}

// Compile adds the atoms of pattern to alphabet. The automaton reports its later work to spend, which may panic.
func Compile(pattern *model.Pattern, alphabet *Alphabet, spend func(work int)) *Automaton {
	a := &Automaton{alphabet: alphabet, spend: spend, nodes: []node{{next: nowhere, other: nowhere}}}
	a.entry = a.build(pattern, accept, nowhere, nil)
	a.seen = make([]uint32, len(a.nodes))
	return a
}

func (a *Automaton) add(n node) int32 {
	a.nodes = append(a.nodes, n)
	return int32(len(a.nodes) - 1)
}

func (a *Automaton) fork(preferred, other int32, context *Context) int32 {
	return a.add(node{next: preferred, other: other, context: context})
}

// build returns the node from which p leads to next. Within a prefix, exit is what follows that.
func (a *Automaton) build(p *model.Pattern, next, exit int32, context *Context) int32 {
	switch p.Operator {
	case model.OneOf, model.NoneOf:
		taker := node{pattern: p, next: next, other: nowhere, context: context}
		for _, atom := range p.Atoms {
			taker.atoms = append(taker.atoms, a.alphabet.Number(atom))
		}
		next = a.add(taker)
		if exit != nowhere {
			next = a.fork(next, exit, context)
		}
	case model.Sequence:
		for _, item := range slices.Backward(p.Items) {
			next = a.build(item, next, exit, context)
		}
	case model.Choice:
		rest := int32(nowhere)
		for _, item := range slices.Backward(p.Items) {
			rest = a.fork(a.build(item, next, exit, context), rest, context)
		}
		return rest
	case model.Prefix:
		return a.build(p.Items[0], next, next, context)
	case model.Named:
		a.HasBehaviors = true
		// The way in lies outside the behavior, which tells one instance from the next.
		return a.fork(a.build(p.Items[0], next, exit, &Context{p.Name, context, context.Depth() + 1}), nowhere, context)
	case model.Repeat:
		return a.repeat(p, next, exit, context)
	}
	return next
}

func (a *Automaton) repeat(p *model.Pattern, next, exit int32, context *Context) int32 {
	entry, required := next, p.Count.Min
	switch p.Count.Max {
	case 0:
		a.build(p.Items[0], next, exit, context) // its atoms are still watched
	case model.Many:
		entry = a.fork(nowhere, next, context)
		body := a.build(p.Items[0], entry, exit, context)
		a.nodes[entry].next = body
		if required > 0 {
			entry, required = body, required-1
		}
	default:
		for range p.Count.Max - required {
			entry = a.fork(a.build(p.Items[0], entry, exit, context), next, context)
		}
	}
	for range required {
		entry = a.build(p.Items[0], entry, exit, context)
	}
	return entry
}

func (a *Automaton) takes(n int32, symbol Symbol) bool {
	taker := &a.nodes[n]
	fits := slices.ContainsFunc(taker.atoms, func(atom int32) bool { return a.alphabet.Fits(symbol, atom) })
	return fits == (taker.pattern.Operator == model.OneOf)
}

// visit reports whether the search at hand comes to n for the first time.
func (a *Automaton) visit(n int32) bool {
	if n == nowhere || a.seen[n] == a.search {
		return false
	}
	a.seen[n] = a.search
	return true
}
