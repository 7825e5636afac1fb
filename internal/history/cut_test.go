package history_test

import (
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
)

func TestCutsFormALattice(t *testing.T) {
	for _, test := range []struct {
		a, b, join, meet history.Cut
		includes         bool
	}{
		{history.Cut{2, 3}, history.Cut{2, 3}, history.Cut{2, 3}, history.Cut{2, 3}, true},
		{history.Cut{2, 3}, history.Cut{0, 3}, history.Cut{2, 3}, history.Cut{0, 3}, true},
		{history.Cut{2, 0}, history.Cut{1, 1 << 40}, history.Cut{2, 1 << 40}, history.Cut{1, 0}, false},
	} {
		a := slices.Clone(test.a)
		if join, meet := a.Join(test.b), a.Meet(test.b); !slices.Equal(join, test.join) || !slices.Equal(meet, test.meet) {
			t.Errorf("%v and %v have the join %v and the meet %v", test.a, test.b, join, meet)
		}
		if a.Includes(test.b) != test.includes {
			t.Errorf("%v includes %v: got %t", a, test.b, !test.includes)
		}
		if !slices.Equal(a, test.a) {
			t.Errorf("%v has changed to %v", test.a, a)
		}
	}
}

func TestNilCutIsTheStart(t *testing.T) {
	var start history.Cut
	first := history.Ref{Goroutine: &history.Goroutine{Index: 1}}
	if start.Holds(first) || start.Includes(history.Cut{0, 1}) || !start.Includes(history.Cut{0, 0}) || !(history.Cut{0, 1}).Holds(first) {
		t.Error("the nil cut differs from one of zeros")
	}
}
