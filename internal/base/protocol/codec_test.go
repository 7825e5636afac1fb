package protocol

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/ddgen/ddgen/internal/base/eval"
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
	for range maxDepth {
		deep = &eval.Node{Form: eval.Unary, Args: []*eval.Node{deep}}
	}
	if Decode(Encode(&Request{Expr: deep}), new(Request)) == nil {
		t.Error("an expression beyond maxDepth was read")
	}
}

func FuzzDecode(f *testing.F) {
	encoded := Encode(&sample)
	f.Add(encoded)
	f.Add(encoded[:len(encoded)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Request
		if Decode(data, &first) != nil {
			return
		}
		if err := Decode(Encode(&first), &second); err != nil || !bytes.Equal(Encode(&first), Encode(&second)) {
			t.Errorf("%+v has become %+v, with error %v", first, second, err)
		}
	})
}
