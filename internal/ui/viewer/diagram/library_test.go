package diagram

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func service(t *testing.T, wanted filter.Filter) *Index {
	return must(Build(historytest.Open(t, historytest.Service(t, t.TempDir(), 2).Path), wanted))
}

func TestARequestAndItsAnswerAreAnArrowEach(t *testing.T) {
	x := service(t, filter.Filter{})
	var got []string
	for _, a := range must(x.Scene(whole(x, Lens{}))).Arrows {
		if a.From.X >= a.To.X {
			t.Errorf("an arrow runs backwards: %+v", a)
		}
		if a.Message {
			got = append(got, fmt.Sprint(x.Shapes[a.From.Shape].Label, " → ", x.Shapes[a.To.Shape].Label))
		}
	}
	request := []string{"http.Get → lock s.mu", "unlock s.mu → http.Get"}
	if want := slices.Concat(request, request); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnfoldingShowsWhatTheFlagDoes(t *testing.T) {
	byLens, byFlag := service(t, filter.Filter{}).Layout(Lens{Unfold: true}), service(t, filter.Filter{Unfold: true}).Layout(Lens{})
	if byLens.Shown != byFlag.Shown || !slices.Equal(byLens.Lanes, byFlag.Lanes) {
		t.Errorf("a lens shows %+v, and the flag %+v", byLens, byFlag)
	}
}

// A file with no room for the events in libraries must still have the order that they make.
func TestExtractKeepsTheOrderThroughWhatItLacks(t *testing.T) {
	for _, x := range []*Index{service(t, filter.Filter{}), random(t, 7, 100, filter.Filter{Kinds: []string{"recv"}})} {
		e := x.Extract(x.Len(), 0)
		if e.Unfolds || e.Paths {
			t.Fatal("the extract lacks nothing")
		}
		if err := x.AddPaths(e); err != nil {
			t.Fatal(err)
		}
		pasts, latest := make([]map[Item]bool, len(e.Lane)), map[int32]Item{}
		for later := range Item(len(e.Lane)) {
			causes := slices.Concat(e.After[later], e.Through[later], []Item{e.From[later]})
			if previous, exists := latest[e.Lane[later]]; exists {
				causes = append(causes, previous)
			}
			pasts[later], latest[e.Lane[later]] = map[Item]bool{later: true}, later
			for _, cause := range slices.DeleteFunc(causes, func(cause Item) bool { return cause == NoItem }) {
				for earlier := range pasts[cause] {
					pasts[later][earlier] = true
				}
			}
			if n := Node(slices.Index(e.items, later)); !x.isWait(n) {
				for earlier := range later {
					if want := x.Holds(x.Past(n), Node(slices.Index(e.items, earlier))); pasts[later][earlier] != want {
						t.Fatalf("item %d before %d: got %v", earlier, later, !want)
					}
				}
			}
		}
	}
}
