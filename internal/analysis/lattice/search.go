package lattice

import (
	"encoding/binary"
	"slices"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/eventgraph"
)

// A space is the lattice of some sequences. A point of it counts the steps that each has taken.
type space struct {
	*Lattice
	sequences []sequence
	moves     [][]move // for each step
	holds     func(history.Cut) bool
	budget    *Budget
	cut       history.Cut // for holds
}

// A move says when a step can be taken.
type move struct {
	needs   []need // beyond those of its sequence's previous step
	partner int    // the sequence that takes the step too, or -1
}

type need struct{ sequence, steps uint32 }

type point []uint32

// maxBytes bounds the points that a search remembers. Each costs a map's entry beside its counts.
const maxBytes, entryBytes = 1 << 30, 64

func (l *Lattice) newSpace(watched []Changes, holds func(history.Cut) bool, budget *Budget) (*space, error) {
	s := &space{Lattice: l, sequences: l.project(watched), holds: holds, budget: budget, cut: slices.Clone(l.bottom)}
	size := 0
	for i, own := range s.sequences {
		moves, previous := make([]move, len(own.steps)), step{}
		for k, current := range own.steps {
			moves[k].partner = -1
			for other, count := range current.past.Beyond(previous.past) {
				if s.sequences[other].steps[count-1].node == current.node {
					count--
					if int(other) == i {
						continue
					}
					moves[k].partner = int(other)
				}
				moves[k].needs = append(moves[k].needs, need{uint32(other), uint32(count)})
			}
			previous, size = current, size+8*len(moves[k].needs)
			if size > maxBytes {
				return nil, errMemory
			}
			if err := budget.tick(); err != nil {
				return nil, err
			}
		}
		s.moves = append(s.moves, moves)
	}
	return s, nil
}

// advance takes the next step of sequence i, if it can.
func (s *space) advance(p point, i int) bool {
	if int(p[i]) == len(s.moves[i]) {
		return false
	}
	m := &s.moves[i][p[i]]
	for _, n := range m.needs {
		if p[n.sequence] < n.steps {
			return false
		}
	}
	p[i]++
	if m.partner >= 0 {
		p[m.partner]++
	}
	return true
}

// retreat undoes advance.
func (s *space) retreat(p point, i int) {
	p[i]--
	if s.moves[i][p[i]].partner >= 0 {
		p[s.moves[i][p[i]].partner]--
	}
}

func (s *space) test(p point) (bool, error) {
	if err := s.budget.visit(); err != nil {
		return false, err
	}
	for i, own := range s.sequences {
		s.cut[own.goroutine] = s.bottom[own.goroutine]
		if p[i] > 0 {
			s.cut[own.goroutine] = own.steps[p[i]-1].count
		}
	}
	return s.holds(s.cut), nil
}

// witness tests p, and if the condition holds there, returns the least cut of the whole run that has its steps.
func (s *space) witness(p point) (history.Cut, error) {
	if found, err := s.test(p); !found {
		return nil, err
	}
	var seeds []eventgraph.Node
	for i, own := range s.sequences {
		if p[i] > 0 {
			seeds = append(seeds, own.steps[p[i]-1].node)
		}
	}
	return s.least(nil, seeds), nil
}

func (p point) encode(key []byte) []byte {
	for _, count := range p {
		key = binary.AppendUvarint(key, uint64(count))
	}
	return key
}

func (p point) decode(key []byte) {
	for i := range p {
		count, size := binary.Uvarint(key)
		p[i], key = uint32(count), key[size:]
	}
}

// Search returns a cut in which a condition holds, or nil if there is none. The condition must depend
// only on the watched goroutines, and the cut that it is given has only their states right.
//
// This is Cooper and Marzullo's test of "possibly". It visits the lattice level by level,
// and remembers two levels. A wide lattice would spend the budget on its first levels,
// so after a while one path is tried from bottom to top.
func (l *Lattice) Search(watched []Changes, holds func(history.Cut) bool, budget *Budget) (history.Cut, error) {
	const beforePath = 50_000
	s, err := l.newSpace(watched, holds, budget)
	if err != nil {
		return nil, err
	}
	p, visited := make(point, len(watched)), 0
	var key []byte
	for level := []string{string(p.encode(nil))}; len(level) > 0; {
		var next []string
		seen, size := map[string]struct{}{}, 0
		for _, current := range level {
			visited++
			if visited == beforePath {
				if cut, err := s.followOnePath(); cut != nil || err != nil {
					return cut, err
				}
			}
			key = append(key[:0], current...)
			p.decode(key)
			if cut, err := s.witness(p); cut != nil || err != nil {
				return cut, err
			}
			for i := range p {
				if !s.advance(p, i) {
					continue
				}
				key = p.encode(key[:0])
				s.retreat(p, i)
				if _, known := seen[string(key)]; !known {
					next = append(next, string(key))
					seen[next[len(next)-1]] = struct{}{}
					size += len(key) + entryBytes
					if size > maxBytes/2 {
						return nil, errMemory
					}
				}
			}
		}
		level = next
	}
	return nil, nil
}

// followOnePath takes the steps in the order in which a walk has them.
func (s *space) followOnePath() (history.Cut, error) {
	for p := make(point, len(s.sequences)); ; {
		next := -1
		for i, own := range s.sequences {
			if int(p[i]) < len(own.steps) && (next < 0 || own.steps[p[i]].node < s.sequences[next].steps[p[next]].node) {
				next = i
			}
		}
		if next < 0 || !s.advance(p, next) {
			return nil, nil
		}
		if cut, err := s.witness(p); cut != nil || err != nil {
			return cut, err
		}
	}
}

// Avoidable reports whether some path meets no cut in which a condition holds. See [Lattice.Search] for the condition.
//
// This is Cooper and Marzullo's test of "definitely", which visits the cuts that can be reached
// without the condition ever holding. It goes depth first, since one path to the top settles it.
func (l *Lattice) Avoidable(watched []Changes, holds func(history.Cut) bool, budget *Budget) (bool, error) {
	s, err := l.newSpace(watched, holds, budget)
	if err != nil {
		return false, err
	}
	p, seen, size := make(point, len(watched)), map[string]struct{}{}, 0
	if found, err := s.test(p); found || err != nil {
		return false, err
	}
	top := make(point, len(p))
	for i, own := range s.sequences {
		top[i] = uint32(len(own.steps))
	}
	var path []int // the sequence of each step to p
	var key []byte
	for i := 0; ; i++ {
		if i == 0 && slices.Equal(p, top) {
			return true, nil
		}
		if i == len(p) {
			if len(path) == 0 {
				return false, nil
			}
			i, path = path[len(path)-1], path[:len(path)-1]
			s.retreat(p, i)
			continue
		}
		if !s.advance(p, i) {
			continue
		}
		key = p.encode(key[:0])
		_, barred := seen[string(key)]
		if !barred {
			seen[string(key)] = struct{}{}
			size += len(key) + entryBytes
			if size > maxBytes {
				return false, errMemory
			}
			barred, err = s.test(p)
			if err != nil {
				return false, err
			}
		}
		if barred {
			s.retreat(p, i)
		} else {
			path, i = append(path, i), -1
		}
	}
}
