package replay

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/logging/trace"
)

type record = trace.Record

func TestTurn(t *testing.T) {
	for name, test := range map[string]struct {
		r    record
		want uint64
	}{
		"lock":                            {record{Kind: trace.Lock, Object: 1, Order: 5}, 4},
		"receive that meets":              {record{Kind: trace.Recv, Object: 1, Order: 5, Cause: trace.Ref{Object: 1, Order: 4}}, 3},
		"receive from a buffer":           {record{Kind: trace.Recv, Object: 1, Order: 5, Cause: trace.Ref{Object: 1, Order: 2}}, 4},
		"receive after a close":           {record{Kind: trace.Recv, Flags: trace.Closed, Object: 1, Order: 5, Cause: trace.Ref{Object: 1, Order: 4}}, 4},
		"first, from uninstrumented code": {record{Kind: trace.Recv, Object: 1, Order: 1}, 0},
	} {
		if got := turn(&test.r); got != test.want {
			t.Errorf("%s: turn %d, want %d", name, got, test.want)
		}
	}
}

func TestDifference(t *testing.T) {
	from := func(order uint64, flags trace.Flags) record {
		return record{Kind: trace.Recv, Flags: flags, Cause: trace.Ref{Order: order}}
	}
	for _, test := range []struct {
		recorded, got record
		want          string
	}{
		{from(2, 0), from(2, 0), ""},
		{from(2, 0), from(3, 0), "another message"},
		{from(2, trace.Unsure), from(3, 0), ""},
		{from(2, 0), from(2, trace.Closed), "closed now"},
		{record{Kind: trace.Store}, record{Kind: trace.Load}, `as "load" now`},
		{record{Kind: trace.Load, Value: 1}, record{Kind: trace.Load, Value: 2}, "was 1, and is now 2"},
		{record{Kind: trace.Close}, record{Kind: trace.Close, Flags: trace.Panicked}, "panics now"},
		{record{Kind: trace.Err}, record{Kind: trace.Err, Flags: trace.Expired}, "has expired now"},
		{record{Kind: trace.Context}, record{Kind: trace.Context, Flags: trace.Expired}, ""},
		{record{Kind: trace.TestEnd, Value: 1}, record{Kind: trace.TestEnd}, "passes now"},
		{record{Kind: trace.Sleep, Value: 1}, record{Kind: trace.Sleep, Value: 2}, ""},
	} {
		if got := difference(&test.recorded, &test.got, true); !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%+v against %+v: %q, want %q", test.got, test.recorded, got, test.want)
		}
	}
}
