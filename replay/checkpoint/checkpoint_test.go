package checkpoint

import (
	"reflect"
	"testing"
)

var route = &Route{
	Partial: true, Gaps: []Gap{{3, 1, 9}}, Capacities: map[uint64]uint64{3: 16},
	Parts: []Part{{
		Goroutine: 2, Limit: Never, Cut: 40,
		Jumps:  []Jump{{Head{1, 1}, 30, 2, 31, 1, Moment{0, 0, 6}, Moment{1, 3, 71}, true, []byte("state")}},
		Checks: []Check{{Head{1, 35}, true, 99}},
		Steps:  []Step{{31, Moment{1, 3, 72}, DeliverFlat, []byte("value")}},
	}},
}

func sampleIndex() []byte {
	at := Point{2, Head{1, 30}}
	index := (&Capture{State: []byte("state"), Doubts: []string{"a.F"}, Fresh: true}).Append(nil, at)
	index = Refusal{"it shares", 3}.Append(AppendLast(index, at.Whole(), 50), at)
	return AppendEnd(AppendTraits(Message{Seq: 4, Value: []byte("value")}.Append(index, 2), 2, 4, Refers|Kept))
}

func TestRoundTrips(t *testing.T) {
	if got, err := ParseRoute(route.Append(nil)); err != nil || !reflect.DeepEqual(got, route) {
		t.Errorf("the route reads back as %+v, %v", got, err)
	}
	loop := Loop{Assigned: []string{"sum"}, Roots: []string{"&table"}, Fields: []string{"in"}, Doubts: []string{"a/b.F"}, Deep: true, Main: true}
	if got := ParseLoop(loop.String()); !reflect.DeepEqual(got, loop) {
		t.Errorf("the loop reads back as %+v", got)
	}
	x, err := ParseIndex(sampleIndex())
	if err != nil {
		t.Fatal(err)
	}
	at := Point{2, Head{1, 30}}
	if string(x.Captures[at].State) != "state" || x.Refusals[at].Other != 3 || x.Lasts[at.Whole()] != 50 || x.Message(2, 4).Traits != Refers|Kept || x.Message(2, 5) != nil {
		t.Errorf("the index reads back as %+v", x)
	}
}

func TestUnfinishedIndexIsRefused(t *testing.T) {
	index := sampleIndex()
	for size := range index {
		if _, err := ParseIndex(index[:size]); err == nil {
			t.Errorf("the first %d of %d bytes parse", size, len(index))
		}
	}
}

// FuzzParse requires that no parser panics, and that a route which parses is encoded to an equal one.
func FuzzParse(f *testing.F) {
	f.Add(route.Append(nil))
	f.Add(sampleIndex())
	f.Add((&Note{Head: Head{1, 5}, First: 1, Loops: 2}).Append(nil))
	f.Add([]byte("=sum *&table deep"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseIndex(data)
		_, _ = ParseNote(data)
		ParseLoop(string(data))
		if parsed, err := ParseRoute(data); err == nil {
			if again, err := ParseRoute(parsed.Append(nil)); err != nil || !reflect.DeepEqual(again, parsed) {
				t.Errorf("%+v reads back as %+v, %v", parsed, again, err)
			}
		}
	})
}
