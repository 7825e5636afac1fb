package findings

// An objectSet is a set of the objects that goroutines waited for at the end. Its
// size is fixed, so that following it through a run is linear. Objects share
// a bit if they are alike or too many, which can only hide a finding.
type objectSet [6]uint64

const objectSetBits = 64 * len(objectSet{})

// A maker says whose code made an object. Each has bits of its own, so that the many idle goroutines of libraries crowd out nothing.
type maker uint8

const (
	byUser maker = iota
	byDependency
	byStandard
)

var bitRanges = [...]struct{ first, count int }{byUser: {0, 256}, byDependency: {256, 64}, byStandard: {320, 64}}

const fullWord = 1<<64 - 1

var (
	allObjects      = objectSet{fullWord, fullWord, fullWord, fullWord, fullWord, fullWord}
	libraryObjects  = objectSet{4: fullWord, 5: fullWord}
	standardObjects = objectSet{5: fullWord}
)

func (s *objectSet) add(bit int)      { s[bit/64] |= 1 << (bit % 64) }
func (s *objectSet) has(bit int) bool { return s[bit/64]&(1<<(bit%64)) != 0 }

// merge adds other to s, and returns what is new.
func (s *objectSet) merge(other objectSet) (gained objectSet) {
	for i := range s {
		gained[i] = other[i] &^ s[i]
		s[i] |= other[i]
	}
	return gained
}

func (s objectSet) within(other objectSet) objectSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

func (s objectSet) without(other objectSet) objectSet {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}
