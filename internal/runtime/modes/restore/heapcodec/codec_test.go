package heapcodec_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/modes/restore/heapcodec"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

type node struct {
	next   *node
	word   string
	window []int16
	table  map[string]*node
	boxed  any
	wake   chan int
	call   func(string) string
	lock   sync.Mutex
}

// channels numbers every channel 7, and makes it again with no buffer.
type channels struct{}

func (channels) Number(unsafe.Pointer) uint64 { return 7 }

func (channels) Channel(_ uint64, t reflect.Type, _ int) unsafe.Pointer {
	return reflect.MakeChan(reflect.ChanOf(reflect.BothDir, t.Elem()), 0).UnsafePointer()
}

func newCodec() *heapcodec.Codec { return &heapcodec.Codec{Channels: channels{}} }

func sample() *node {
	array := []int16{1, 2, 3, 4}
	first := &node{word: "first", window: array[:2], wake: make(chan int), call: strings.ToUpper}
	second := &node{next: first, window: array[1:], boxed: io.EOF}
	first.next, first.table, first.boxed = second, map[string]*node{"self": first, "other": second}, [2]any{1.5, &second.word}
	return first
}

func encode[T any](value T) heapcodec.Capture {
	return newCodec().Message(reflect.TypeFor[T](), unsafe.Pointer(&value), nil)
}

func decode[T any](data []byte) (T, error) {
	value := new(T)
	err := newCodec().Deliver(data, reflect.TypeFor[T](), unsafe.Pointer(value))
	return *value, err
}

func TestCopyKeepsCyclesAliasesAndSentinels(t *testing.T) {
	original := sample()
	captured := encode(original)
	first, err := decode[*node](captured.Data)
	if err != nil || captured.Problem != "" {
		t.Fatal(err, captured.Problem)
	}
	second := first.next
	first.window[1] = 9
	for property, holds := range map[string]bool{
		"it is a copy":            first != original && original.window[1] == 2,
		"the cycle":               second.next == first && first.table["self"] == first && first.table["other"] == second,
		"slices of one array":     second.window[0] == 9 && len(first.window) == 2 && cap(first.window) == 4,
		"a pointer into a struct": first.boxed.([2]any)[1] == &second.word,
		"a sentinel":              errors.Is(second.boxed.(error), io.EOF),
		"a function":              first.call("a") == "A",
		"a channel":               first.wake != nil && second.wake == nil,
	} {
		if !holds {
			t.Errorf("the copy has lost this: %s", property)
		}
	}
}

func TestWhatCannotBeCopied(t *testing.T) {
	locked, count := new(node), 0
	locked.lock.Lock()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file, err := os.Open(".")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var nested any
	for range 100 {
		nested = [2]any{nested}
	}
	type login struct {
		Password string `ddgen:"secret"`
	}
	for want, value := range map[string]any{
		"sync.Mutex": locked, "context.": ctx, "*os.File": file, "closure": func() { count++ }, "unsafe.Pointer": unsafe.Pointer(new([4]int)),
		"secret field": login{"hush"}, "nest too deeply": nested, "more than 1 MiB": make([]byte, 2*heapcodec.MaxMessage),
	} {
		if got := encode(value); !strings.Contains(got.Problem, want) || bytes.Contains(got.Data, []byte("hush")) {
			t.Errorf("the problem with a %T is %q, want one about %q", value, got.Problem, want)
		}
	}
}

var loop = &checkpoint.Loop{Assigned: []string{"latest"}, Roots: []string{"first"}, Fields: []string{"boxed", "next", "table", "window", "word"}}

func imageOf(c *heapcodec.Codec, first *node) *heapcodec.Image {
	return c.Image(loop, reflect.TypeFor[node]().PkgPath(), []any{first, first})
}

// changedState is a capture of a sample after some rounds.
func changedState() []byte {
	c, first := newCodec(), sample()
	image := imageOf(c, first)
	latest := &node{next: first.next, window: first.window[1:]}
	first.window[1], first.word, first.table["latest"] = 8, "changed", latest
	return c.Capture(image, []any{latest, first}).Data
}

func TestRestoreWritesInPlace(t *testing.T) {
	heapcodec.Pin()
	defer heapcodec.Unpin()
	c, first := newCodec(), sample()
	second, table, image := first.next, first.table, imageOf(c, first)
	second.word = "stale"
	assigned, err := c.Restore(image, changedState(), []any{first, first})
	if err != nil {
		t.Fatal(err)
	}
	latest := assigned[0].(*node)
	if first.word != "changed" || second.word != "" || second.window[0] != 8 || table["latest"] != latest || latest.next != second || &latest.window[0] != &second.window[0] {
		t.Errorf("restored %+v, %+v and %+v", first, second, latest)
	}

	other := sample()
	other.word = "another"
	if _, err := c.Restore(imageOf(c, other), changedState(), nil); err == nil || other.window[1] != 2 {
		t.Errorf("a state was restored onto another first round: %v", err)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := encode(sample()).Data
	for size := range data {
		if _, err := decode[*node](data[:size]); err == nil {
			t.Errorf("the first %d of %d bytes decode", size, len(data))
		}
	}
}

// FuzzDecode requires that no data crashes the decoder, or makes a slice that reaches beyond its array.
func FuzzDecode(f *testing.F) {
	heapcodec.Pin()
	f.Add(encode(sample()).Data)
	f.Add(changedState())
	heapcodec.Unpin()
	f.Add([]byte{4, 1, 0xFF, 0xFF, 0xFF, 0x7F, 0, 0, 0, 0, 1, 0})
	f.Add(encode([]int16{1, 2, 3}).Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		heapcodec.Pin()
		defer heapcodec.Unpin()
		_, _ = decode[*node](data)
		if list, err := decode[[]int16](data); err == nil && data[0] == encode([]int16{1}).Data[0] && cap(list) > 1<<12*len(data) {
			t.Errorf("%d bytes make a slice with room for %d", len(data), cap(list))
		}
		c, first := newCodec(), sample()
		_, _ = c.Restore(imageOf(c, first), data, nil)
		if first.wake == nil || first.call("a") != "A" {
			t.Error("a field that the loop does not use was written")
		}
	})
}
