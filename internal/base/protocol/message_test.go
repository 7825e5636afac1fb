package protocol

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/wire"
)

var sample = Request{
	ID: 7, Op: Insert, Index: -1, Text: "insert jobs {1}", Quiet: true, Limits: []Count{{1, 1 << 40}},
	Value:       &eval.Node{Form: eval.Composite, Args: []*eval.Node{{Form: eval.IntLit, Text: "1"}}},
	Breakpoints: []Breakpoint{{Number: 1, Channels: []Channel{{Name: "jobs"}}}},
}

func TestRoundTrip(t *testing.T) {
	var wire bytes.Buffer
	var got Request
	if err := errors.Join(Write(&wire, &sample), Read(&wire, &got)); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v and error %v", got, err)
	}
}

func TestLimits(t *testing.T) {
	if err := Read(bytes.NewReader([]byte{0xff, 0xff, 0xff, 0xff}), new(Request)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a message of 4 GiB: %v", err)
	}
	deep := new(eval.Node)
	for range wire.MaxDepth {
		deep = &eval.Node{Form: eval.Unary, Args: []*eval.Node{deep}}
	}
	if wire.ParseMessage(wire.AppendMessage(nil, &Request{Expr: deep}), new(Request)) == nil {
		t.Error("an expression beyond wire.MaxDepth was read")
	}
}

func FuzzDecode(f *testing.F) {
	encoded := wire.AppendMessage(nil, &sample)
	f.Add(encoded)
	f.Add(encoded[:len(encoded)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Request
		if wire.ParseMessage(data, &first) != nil {
			return
		}
		if err := wire.ParseMessage(wire.AppendMessage(nil, &first), &second); err != nil || !bytes.Equal(wire.AppendMessage(nil, &first), wire.AppendMessage(nil, &second)) {
			t.Errorf("%+v has become %+v, with error %v", first, second, err)
		}
	})
}

// The binaries of stored runs know fields by their places, and constants by their values.
func TestStoredBinariesStayUnderstood(t *testing.T) {
	for _, test := range []struct {
		message any
		fields  string // more may follow
	}{
		{Hello{}, "Version PID Program Trace Busy Args Dir Started"},
		{Request{}, "ID Op Goroutine Object Target Index Expr Value Text Breakpoints Limits Level Lease Quiet Values Patient Check Unfinished Watch Skip Awaited Loose"},
		{Reply{}, "ID Error Stop Goroutines Objects Sites Variables Text Omitted Branched Sockets"},
		{Edit{}, "Request Object Target After"},
		{Count{}, "Goroutine Events"},
		{Stop{}, "Reason Hits Events Counts Idle Timer"},
		{Hit{}, "Breakpoint Goroutine Name Seq Operation Done Error"},
		{Breakpoint{}, "Number Kinds Channels File Line Function Type Condition Process"},
		{Channel{}, "Name Operand File Line ID"},
		{Goroutine{}, "Number ID Function GoID Events State Status Site Options Since Latest Clock Calls Values"},
		{Operation{}, "Kind Site Object Name Message Closed"},
		{Object{}, "Number ID Class Site Events Element Length Capacity Closed Foreign Sent Received Messages Holders Counter"},
		{Holder{}, "Goroutine ID Site Reading"},
		{Site{}, "File Line Name Makes Function Select Mark"},
		{Variable{}, "Name Type Value Settable"},
	} {
		typ := reflect.TypeOf(test.message)
		for i, want := range strings.Fields(test.fields) {
			if i >= typ.NumField() || typ.Field(i).Name != want {
				t.Errorf("field %d of %v is no longer %s", i, typ, want)
			}
		}
	}
	if ListSockets != 21 || FreeRun != 2 || Stuck != 4 || Outside != 4 {
		t.Error("a constant has been added before the last of its type, or removed")
	}
}
