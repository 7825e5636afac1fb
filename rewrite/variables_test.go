package rewrite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// hugeFunction returns a function that declares n pointers, each in a block of
// the graph of its own and before a send, and uses them all at its end.
func hugeFunction(tb testing.TB, n int) *source {
	var text strings.Builder
	text.WriteString("package p\nfunc f(c chan *int, flat int) {\n")
	for i := range n {
		fmt.Fprintf(&text, "p%d := new(int)\nif flat > 0 { c <- nil }\n", i)
	}
	for i := range n {
		fmt.Fprintf(&text, "*p%d = 1\n", i)
	}
	pkg, err := typed.Check("p", text.String()+"}", nil)
	if err != nil {
		tb.Fatal(err)
	}
	return newSource(pkg)
}

func TestNearestVariablesOfHugeFunction(t *testing.T) {
	s := hugeFunction(t, 2000)
	if problems := s.findSites(); len(problems) > 0 {
		t.Error(problems)
	}
	for _, at := range []int{20, 60} {
		var want []string
		for i := at - maxShown + 1; i <= at; i++ {
			want = append(want, fmt.Sprint("p", i))
		}
		if got := s.files[0].sites[at].variables; !slices.Equal(got, want) {
			t.Errorf("site %d shows %v, want %v", at, got, want)
		}
	}
	if got := s.files[0].sites[1000].variables; len(got) > 0 {
		t.Errorf("site 1000 shows %v, although finding that many long live ranges takes quadratic time", got)
	}
}

func BenchmarkHugeFunction(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := hugeFunction(b, n)
			for b.Loop() {
				s.files[0].sites = nil
				s.findSites()
			}
		})
	}
}
