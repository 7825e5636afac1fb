package history

// A refSet holds each goroutine's latest event of some sort. Its earlier ones
// happen before that, so they are only counted.
type refSet struct {
	refs   []Ref
	counts []int
	places map[*Goroutine]int // nil while the set is small
}

const smallSet = 8

func (s *refSet) find(g *Goroutine) (int, bool) {
	if s.places != nil {
		i, found := s.places[g]
		return i, found
	}
	for i := range s.refs {
		if s.refs[i].Goroutine == g {
			return i, true
		}
	}
	return 0, false
}

func (s *refSet) add(ref Ref) {
	if i, found := s.find(ref.Goroutine); found {
		s.refs[i] = ref
		s.counts[i]++
		return
	}
	s.refs, s.counts = append(s.refs, ref), append(s.counts, 1)
	if s.places != nil {
		s.places[ref.Goroutine] = len(s.refs) - 1
	} else if len(s.refs) > smallSet {
		s.places = map[*Goroutine]int{}
		for i, ref := range s.refs {
			s.places[ref.Goroutine] = i
		}
	}
}

// remove takes away one event of g, or if it has none, of another goroutine.
func (s *refSet) remove(g *Goroutine) {
	if len(s.refs) == 0 {
		return
	}
	i, _ := s.find(g)
	s.counts[i]--
	if s.counts[i] > 0 {
		return
	}
	last := len(s.refs) - 1
	if s.places != nil {
		s.places[s.refs[last].Goroutine] = i
		delete(s.places, s.refs[i].Goroutine)
	}
	s.refs[i], s.counts[i] = s.refs[last], s.counts[last]
	s.refs, s.counts = s.refs[:last], s.counts[:last]
}

func (s *refSet) clear() { *s = refSet{refs: s.refs[:0], counts: s.counts[:0]} }
