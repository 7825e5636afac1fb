package inspect_test

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/internal/testenv/expressiontest"
)

type (
	color string
	round int
	point struct{ x, y int }

	sample struct {
		N         int8
		Text      string
		List      []float64
		Next      *sample
		Any, Held any
		Wait      time.Duration
		Color     color
		Round     round
		Points    map[point]color
		C         chan int
		Z         complex128
		Ring      []any
		Rows      map[int][2]int
		At        time.Time
		Func      func()
		Pair      *[2]int
		mu        sync.Mutex //nolint:unused // expressions name it
	}
)

func newSample() *sample {
	ring := make([]any, 1)
	ring[0] = ring
	return &sample{
		N: 3, Text: "héllo", List: []float64{0.5, 2}, Any: &sample{N: 4}, Held: color("red"), Wait: time.Second,
		Color: "red", Points: map[point]color{{1, 2}: "blue"}, C: make(chan int, 5), Z: 1, Ring: ring,
		Rows: map[int][2]int{1: {2, 3}},
	}
}

// received returns an expression as a process gets it.
func received(text string) (*eval.Node, error) {
	root, err := expression.ParseForProcess(text)
	if err != nil {
		return nil, err
	}
	var request protocol.Request
	err = wire.ParseMessage(wire.AppendMessage(nil, &protocol.Request{Expr: root}), &request)
	return request.Expr, err
}

func mustReceive(t testing.TB, text string) *eval.Node {
	root, err := received(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return root
}

func scopeOf(message any) *inspect.Scope { return &inspect.Scope{Message: reflect.ValueOf(message)} }

func printed(message any, text string) (string, error) {
	root, err := received(text)
	if err != nil {
		return "", err
	}
	got, err := scopeOf(message).Print(root)
	return strings.ReplaceAll(got, "inspect_test.", ""), err
}

// check compares a result with what is wanted, which after "error: " is a part of the message.
func check(t *testing.T, text, got string, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && got != want {
		t.Errorf("%.60s: got %s and error %v, want %s", text, got, err, want)
	}
}

var prints = map[string]string{
	"(0x10 + 0b11 + 1_000) % 7": "4",
	"-9223372036854775808":      "-9223372036854775808",
	"1 << 63":                   "9223372036854775808",
	"1 << 70":                   "1.1805916207174113e+21",
	"7 / 2.0":                   "3.5",
	"`a` + \"\\n\"":             `"a\n"`,
	"90 * time.Second":          "1m30s",
	"-msg.Wait * 2":             "-2s",
	"max([msg.Wait, 1]) > 0":    "true",
	"msg.N << 2":                "12",
	"msg.Text[1:]":              `"éllo"`,
	"msg.List[:1][:2]":          "[]float64{0.5, 2}",
	"msg.Any.(*sample).N":       "4",
	"cap(msg.C) + len(msg.C)":   "5",
	"msg.Z == 1":                "true",
	"msg.mu":                    "sync.Mutex{…}",
	"*&msg.N":                   "3",
	"&msg.N == &msg.N && msg.C == msg.C && msg.C in [msg.C]":           "true",
	`msg.Held == msg.Color && msg.Held != "red" && msg.Color == "red"`: "true",

	"msg in [msg] && &point{} not in [&point{}]": "true",

	"[]int{2: 5}":                                  "[]int{0, 0, 5}",
	"[2]string{`a`}":                               `[2]string{"a", ""}`,
	"map[string]int{`b`: 1, `a`: 2}":               `map[string]int{"a": 2, "b": 1}`,
	"struct{}{}":                                   "struct {}{}",
	"msg.Points[point{y: 2, x: 1}]":                `"blue"`,
	"(*sample)(nil) == msg.Next":                   "true",
	"[]byte(msg.Text)[:1]":                         `[]byte("h")`,
	"any(3) == any(int8(3))":                       "false",
	"len(make([]int, 3))":                          "3",
	`errors.New("no")`:                             `errors.New("no")`,
	"if msg.Next == nil { []int{1} } else { nil }": "[]int{1}",
	"filter(msg.List, # > 1)":                      "[]float64{2}",
	`[msg.Color + "!", 1]`:                         `[]any{color("red!"), 1}`,
	"keys(msg.Points)":                             "[]point{{x: 1, y: 2}}",

	"1 / 0":                                "error: zero",
	"1e400":                                "error: too large",
	"msg.N + 300":                          "error: 300",
	"msg.Next.N":                           "error: is nil",
	"msg.List[2]":                          "error: out of range",
	"msg.Any.(int)":                        "error: no int",
	"msg.Text[::2]":                        "error: expected a value",
	"2**msg":                               "error: write * *",
	"&(msg.N + 1)":                         "error: no address",
	"msg.C == `main:1`":                    "error: cannot be compared",
	"[]copied{}":                           "error: no type copied", // only ddgen has one
	"3i":                                   "error: complex numbers",
	"{1}":                                  "error: needs the name of its type",
	"msg.Next.Run()":                       "error: cannot be called",
	"msg.Text matches `h`":                 "error: regular expression",
	"msg.Ring == msg.Ring":                 "error: holds itself",
	"any(1..99, repeat(`x`, 1<<19) == ``)": "error: too many steps",

	"msg.N == nil":                        "error: a value of type int8 cannot be nil",
	"nil != msg.N+1":                      "error: cannot be nil",
	"len(msg.Text) == nil":                "error: cannot be nil",
	"*msg == nil":                         "error: cannot be nil",
	"msg.Color == msg.Text":               "error: color and string",
	"msg.Color + msg.Text":                "error: mismatched types",
	"msg.Round < len(msg.Text)":           "error: round and int",
	"msg.Wait * int64(2)":                 "error: mismatched types time.Duration and int64",
	"min(1, msg.Wait, int64(2))":          "error: mismatched types",
	"point{} == struct{}{}":               "error: mismatched types",
	"len(*msg)":                           "error: cannot apply len",
	"len(msg.Pair)":                       "error: is nil", // Go says 2
	"len(msg.Any.(*sample).Any)":          "error: cannot apply len to nil",
	"*(msg.N + 1)":                        "error: cannot apply *",
	"time.Second + int64(1)":              "error: mismatched types",
	"msg.Next == 3":                       "error: cannot be compared",
	"msg.Func == msg.Func":                "error: cannot be compared",
	"msg.At < msg.At":                     "error: cannot apply < to a time.Time",
	"msg.At == msg.Text":                  "error: mismatched types",
	"string(errors.New(`a`))":             "error: cannot convert",
	"msg.Func == nil && msg.At == msg.At": "true",
	"msg.Rows[1][1:]":                     "[]int{3}",
	"1<<msg.Round + len(msg.Text)":        "7",

	"[len(msg.Text)][msg.Round] == len(msg.Text)":                       "true",
	"max(map(1..2, msg.Wait * #)) > time.Second":                        "true",
	"msg?.N != nil && first(msg.List) != nil && msg.Next?.N == nil":     "true",
	"let n = msg?.N; n != nil && all([1], # != nil) && msg.Held != nil": "true",

	strings.Repeat("!", 150) + "true": "error: nested more than",
	strings.Repeat("9", 5000):         "error: too long",
}

func TestPrint(t *testing.T) {
	for text, want := range prints {
		got, err := printed(newSample(), text)
		check(t, text, got, err, want)
	}
}

func TestAgreesWithGoAndWithTheTool(t *testing.T) {
	cases := expressiontest.Cases(t)
	for _, text := range expressiontest.BeyondGo {
		cases = append(cases, expressiontest.Case{Text: text})
	}
	for _, c := range cases {
		if got, err := printed(expressiontest.Sample(), c.Text); c.Panics != (err != nil) || !c.Panics && got != "true" {
			t.Errorf("%s: got %s, %v; Go panics: %v", c.Text, got, err, c.Panics)
		}
	}
}

func TestAssignment(t *testing.T) {
	for text, want := range map[string]string{
		"msg.N = count(msg.List, # > 0)": "2",
		"msg.Wait = msg.Wait / 4":        "250ms",
		"msg.Round = round(2) + 1":       "3",
		"msg.List = [1, 2.5]":            "[]float64{1, 2.5}",
		"msg.List = {1: 3}":              "[]float64{0, 3}",
		"msg.Any = 'a'":                  "97",
		"msg.Any = msg.Color + `!`":      `inspect_test.color("red!")`,
		"msg.Points[{3, 4}] = `=`":       `"="`,
		"msg.C = make(chan int)":         "chan int",

		"msg.N = 128":                "error: cannot use 128 as int8",
		"msg.N = sum([100, 100])":    "error: cannot use 200 as int8",
		"msg.N = len(msg.Text) + 1":  "error: cannot use a value of type int as int8",
		"msg.N = nil":                "error: cannot use nil",
		"msg.Color = msg.Text + `!`": "error: cannot use a value of type string",
		"msg.Rows[1][:][0] = 1":      "error: no variable",
		"msg.Text[0] = 1":            "error: no variable",
		"msg.Next = &{N: 1, N: 2}":   "error: twice",
	} {
		left, right, _ := expression.CutAssignment(text)
		scope, target, got := scopeOf(newSample()), mustReceive(t, left), ""
		assign, err := scope.Assignment(target, mustReceive(t, right))
		if err == nil {
			assign()
			got, err = scope.Print(target)
		}
		check(t, text, got, err, want)
	}
}

// A breakpoint passes over a message of another type, but stops for any other error.
func TestErrOtherType(t *testing.T) {
	for text, want := range map[string]bool{
		"msg.Held.N > 0": true, "msg.Held > 3": true, "msg.Any contains `a`": true, "msg.Held.(int) > 3": true, "msg.Any.Any > 3": true,
		"msg.Nothing": false, "msg.Text > 3": false, "msg.Any.Next.N > 0": false,
	} {
		if _, err := scopeOf(newSample()).Holds(mustReceive(t, text)); err == nil || errors.Is(err, inspect.ErrOtherType) != want {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestMapsAreNotReadWhileOthersRun(t *testing.T) {
	scope := &inspect.Scope{Stack: new(inspect.Stack), Unsettled: true}
	scope.Stack.Show("", "&m", []any{&map[string]int{"a": 1}})
	scope.Frame = scope.Stack.Reach("")
	for _, text := range []string{`m["a"]`, `m.a`, `"a" in m`, `keys(m)`, `m == m`, `string(m)`} {
		got, err := scope.Print(mustReceive(t, text))
		check(t, text, got, err, "error: while other goroutines run")
	}
}

func BenchmarkCondition(b *testing.B) {
	scope, condition := scopeOf(newSample()), mustReceive(b, `msg.N*2 > 5 && msg.Text != "x" && len(msg.List) == 7`)
	for b.Loop() {
		if holds, err := scope.Holds(condition); holds || err != nil {
			b.Fatal(holds, err)
		}
	}
}

func FuzzPrint(f *testing.F) {
	for text := range prints {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if left, right, ok := expression.CutAssignment(text); ok && left+"="+right != text {
			t.Errorf("split into %q and %q", left, right)
		}
		if got, err := printed(newSample(), text); (got == "") == (err == nil) {
			t.Errorf("got %q and error %v", got, err)
		}
	})
}
