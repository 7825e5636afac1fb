package valuejson_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/runtime/memory"
)

func seven(unsafe.Pointer) uint64 { return 7 }

type node struct {
	id   int
	next *node
}

type login struct {
	user     string
	password string `ddgen:"secret"`
}

func TestFlatAndDeep(t *testing.T) {
	ring := &node{id: 1}
	ring.next = &node{2, ring}
	shared, loop, inner := []int{1, 2}, map[string]any{}, &struct{ first int }{3}
	loop["self"] = loop
	moment := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, test := range []struct {
		value      any
		flat, deep string // deep is flat if it is empty
	}{
		{value: nil, flat: `null`},
		{value: uint64(math.MaxUint64), flat: `18446744073709551615`},
		{value: float32(0.1), flat: `0.1`},
		{value: math.Inf(-1), flat: `{"$text":"-Inf"}`},
		{value: 1 + 2i, flat: `{"$text":"(1+2i)"}`},
		{value: "a\"\n<é", flat: `"a\"\u000a<é"`},
		{value: "\xff", flat: `{"$text":"\"\\xff\""}`},
		{value: make(chan int), flat: `{"$chan":7}`},
		{value: seven, flat: `{"$text":"func(unsafe.Pointer) uint64"}`},
		{value: struct{ at time.Time }{moment}, flat: `{"at":{"$text":"2026-01-02T03:04:05Z"}}`},
		{value: struct{ _, a, B int }{}, flat: `{"a":0,"B":0}`},
		{value: login{"ann", "hunter2"}, flat: `{"user":"ann","password":{"$text":"secret"}}`},
		{&login{"ann", "hunter2"}, `{"$deep":"*valuejson_test.login"}`, `{"user":"ann","password":{"$text":"secret"}}`},
		{value: [2]any{true, []int(nil)}, flat: `[true,null]`},
		{&moment, `{"$deep":"*time.Time"}`, `{"$text":"2026-01-02T03:04:05Z"}`},
		{errors.New("no"), `{"$deep":"*errors.errorString"}`, `{"s":"no"}`},
		{ring, `{"$deep":"*valuejson_test.node"}`, `{"id":1,"next":{"id":2,"next":{"$ref":"v"}}}`},
		{loop, `{"$deep":"map[string]interface {}"}`, `{"self":{"$ref":"v"}}`},
		{[][]int{shared, shared, shared[:1], {}, {}}, `{"$deep":"[][]int"}`, `[[1,2],{"$ref":"v[0]"},[1],[],[]]`},
		{[]any{inner, &inner.first}, `{"$deep":"[]interface {}"}`, `[{"first":3},3]`},
		{map[int]bool{10: true, -1: false, 9: true}, `{"$deep":"map[int]bool"}`, `{"-1":false,"9":true,"10":true}`},
		{map[string]int{"$chan": 1}, `{"$deep":"map[string]int"}`, `{"$map":[["$chan",1]]}`},
		{map[[1]int]int{{2}: 0, {1}: 5}, `{"$deep":"map[[1]int]int"}`, `{"$map":[[[1],5],[[2],0]]}`},
		{map[string]*node{"a": ring.next, "b": ring}, `{"$deep":"map[string]*valuejson_test.node"}`,
			`{"a":{"id":2,"next":{"id":1,"next":{"$ref":"v[\"a\"]"}}},"b":{"$ref":"v[\"a\"].next"}}`},
		{&struct{ mu sync.Mutex }{}, `{"$deep":"*struct { mu sync.Mutex }"}`, `{"mu":{"$text":"sync.Mutex"}}`},
		{[]any{t, context.Background()}, `{"$deep":"[]interface {}"}`, `[{"$text":"*testing.T"},{"$text":"context.backgroundCtx"}]`},
		{strings.Repeat("x", 300), `{"$deep":"string of 300 bytes"}`, `"` + strings.Repeat("x", 300) + `"`},
	} {
		flat, deep := valuejson.Writer{Channel: seven}, valuejson.Deep{Channel: seven, Budget: 1000}
		flat.Variables("v", []any{test.value})
		if string(flat.Text) != `{"v":`+test.flat+`}` {
			t.Errorf("flat %T: got %s, want %s", test.value, flat.Text, test.flat)
		}
		if test.deep == "" {
			test.deep = test.flat
		}
		if got := deep.Variables("v", []any{test.value}); string(got) != `{"v":`+test.deep+`}` || !json.Valid(got) {
			t.Errorf("deep %T: got %s, want %s", test.value, got, test.deep)
		}
	}
}

func TestOnlyDeepFollowsSharedVariables(t *testing.T) {
	total := 5
	flat, deep := valuejson.Writer{}, valuejson.Deep{Budget: 10}
	flat.Variables("&total p", []any{&total, &total})
	if string(flat.Text) != `{"total":{"$deep":"int"},"p":{"$deep":"*int"}}` {
		t.Errorf("flat: got %s", flat.Text)
	}
	if got := deep.Variables("&total p", []any{&total, &total}); string(got) != `{"total":5,"p":{"$ref":"total"}}` {
		t.Errorf("deep: got %s", got)
	}
}

func TestDeepSaysWhereItCuts(t *testing.T) {
	var chain *node
	for id := range 1000 {
		chain = &node{id, chain}
	}
	for _, test := range []struct {
		value  any
		budget int
		want   string
	}{
		{make([]int, 100), 3, `[0,0,{"$cut":"98 more"}]`},
		{map[int]int{1: 1, 2: 2, 3: 3}, 2, `{"1":1,"$cut":"2 more"}`},
		{map[bool]int{false: 1, true: 2}, 2, `{"$map":[[false,1],{"$cut":"1 more"}]}`},
		{[100]int{}, 3, `0,{"$cut":"36 more"}]`},
		{chain, 1000, `{"id":968,"next":{"$cut":"*valuejson_test.node"}}`},
		{strings.Repeat("x", 1<<20), 3, `{"$cut":"string of 1048576 bytes that begins \"xxx`},
	} {
		deep := valuejson.Deep{Budget: test.budget}
		if got := deep.Message(reflect.ValueOf(test.value)); !strings.Contains(string(got), test.want) || !json.Valid(got) {
			t.Errorf("%T: got %s, want it to hold %s", test.value, got, test.want)
		}
	}
}

// A new goroutine's stack is small, so it moves while the ring on it is being read.
func TestDeepFollowsAMovingStack(t *testing.T) {
	deep, result := &valuejson.Deep{Budget: 1000}, make(chan string)
	go func() {
		var ring [20]node
		for i := range ring {
			ring[i].next = (*node)(memory.Hide(unsafe.Pointer(&ring[(i+1)%len(ring)])))
		}
		values := []any{&ring[0]}
		result <- string(deep.Variables("ring", *(*[]any)(memory.Hide(unsafe.Pointer(&values)))))
	}()
	if got := <-result; strings.Count(got, `"id"`) != 20 || !strings.Contains(got, `{"$ref":"ring"}`) {
		t.Errorf("got %s, want 20 nodes and a reference to the first", got)
	}
}
