package expression_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/expressiontest"
)

// written returns v as it comes from a program.
func written(t testing.TB, v any, typed bool) any {
	deep := valuejson.Deep{Budget: 1000, Typed: typed, Channel: func(unsafe.Pointer) uint64 { return 0 }}
	parsed, err := captured.Parse(deep.Message(reflect.ValueOf(v)), func(uint64) history.Object { return history.Object{} })
	if err != nil {
		t.Fatal(err)
	}
	return expression.Decode(parsed)
}

type tree map[string]tree

type job struct{ ID int }

func variables(t testing.TB) map[string]any {
	type login struct {
		password string `ddgen:"secret"`
	}
	names := map[string]any{"count": 3, "untyped": written(t, map[string]float64{"f": 7}, false)}
	for name, v := range map[string]any{
		"msg": expressiontest.Sample(), "in": 1, "not": 2, "let": 3, "or": 4, "wait": 1500 * time.Millisecond, "long": make([]int, 5000),
		"early": time.Unix(5, 0), "late": new(time.Unix(5, 5e8)), "times": []time.Time{time.Unix(5, 5e8), time.Unix(5, 0)},
		"p": &job{1}, "q": &job{1}, "c": make(chan int), "f": func() {}, "tree": tree{"a": nil}, "login": login{"x"}, "byAny": map[any]int{1: 5, "1": 6},
	} {
		names[name] = written(t, v, true)
	}
	return names
}

func evaluate(text string, names map[string]any) (any, error) {
	root, err := expression.Parse(text)
	if err != nil {
		return nil, err
	}
	return (&eval.Evaluator{Env: &env{names, 1 << 22}}).Evaluate(root)
}

type env struct {
	names map[string]any
	left  int
}

func (e *env) Resolve(n *eval.Node) (any, bool, error) {
	return e.names[n.Text], n.Form == eval.Name, nil
}

func (e *env) Apply(n *eval.Node, args []any) (any, error) {
	if n.Form == eval.Call && !eval.IsFunction(n.Text) {
		return nil, fmt.Errorf("no function %s", n.Text)
	}
	return expression.Apply(n, args)
}

func (e *env) Spend(work int) {
	e.left -= work
	if e.left < 0 {
		panic(tooMuchWork{})
	}
}

type tooMuchWork struct{}

func TestAgreesWithGo(t *testing.T) {
	names := variables(t)
	for _, c := range expressiontest.Cases(t) {
		got, err := evaluate(c.Text, names)
		if c.Panics && (err == nil || eval.ClassOf(err) != eval.Panic) || !c.Panics && (err != nil || got != true) {
			t.Errorf("%s: got %v, %v; Go panics: %v", c.Text, got, err, c.Panics)
		}
	}
}

// truths use values that the sample has not.
var truths = append([]string{
	`in + not*let == 7 && or in [4] && not in [2]`, `not (in > 1) and (in > 1 or true)`, `1 < in + 1 <= 2`,
	`byAny[1] == 5 && byAny["1"] == 6 && byAny[int8(1)] == 0`,
	`count < msg.Uint64 && -count < msg.Uint64 && count + msg.Uint8*1 == 203 && count > 2.5 && count/2 == 1`,
	`msg.String matches "^h" && msg.String not matches "^é"`, `wait > time.Second && wait/time.Millisecond == 1500`,
	`long[5] == 0 && long != nil && f != nil && c != nil && *p == *q && p.(*job).ID == 1 && tree["a"]["b"] == nil`, `untyped["f"] > 6.5`,
	`early < late && late >= early && early == "1970-01-01T00:00:05Z" && late > "1970-01-01T00:00:05Z" && early[:4] == "1970" && len(early) == 20`,
	`min(late, early) == early && max(times) == *late && times[1] < times[0] && early in times && early startsWith "1970" && string(early) + "" == early`,
	`let tenth = 0.1; tenth + 0.2 == 0.3`, `sum([msg.Uint64, msg.Uint64, 3]) == 1<<65 + 1 && sum([math.MinInt64, math.MinInt64, -1]) == -1<<64 - 1`,
}, expressiontest.BeyondGo...)

// faults maps an expression to its fault's class and the beginning of its message.
var faults = map[string]struct {
	class   eval.Class
	message string
}{
	`msg.Int == "7"`:        {eval.Mismatch, "mismatched types int and string"},
	`msg.Int == msg.Int64`:  {eval.Mismatch, "mismatched types int and int64; convert one"},
	`msg.Int + msg.Whole`:   {eval.Invalid, "mismatched types int and float64"},
	`msg.Int == 7.5`:        {eval.Mismatch, "the constant 7.5 does not fit the type int"},
	`msg.Uint8 < 256`:       {eval.Invalid, "the constant 256 does not fit the type uint8"},
	`msg.Uint > -1`:         {eval.Invalid, "the constant -1 does not fit the type uint"},
	`msg.String == 'h'`:     {eval.Mismatch, "mismatched types string and untyped rune"},
	`msg.Stock[1]`:          {eval.Mismatch, "mismatched types string and untyped int"},
	`"a" in msg.Ints`:       {eval.Mismatch, "mismatched types"},
	`msg.Whole % 2`:         {eval.Invalid, "cannot apply % to float64"},
	`msg.Bool < true`:       {eval.Invalid, "cannot apply < to bool and bool"},
	`!msg.Int`:              {eval.Invalid, "expected true or false, found 7"},
	`msg.Int / 0`:           {eval.Invalid, "division by zero"},
	`uint8(200) + 100`:      {eval.Invalid, "the constant 300 does not fit"},
	`msg.Whole == 1<<in`:    {eval.Invalid, "the shifted constant would be a float64"},
	`^uint8(1) + 2`:         {eval.Invalid, "the constant 256 does not fit"},
	`int8(1) + int16(1)`:    {eval.Invalid, "mismatched types int8 and int16"},
	`1.5 % 1`:               {eval.Invalid, "cannot apply %"},
	`1.5 << 1`:              {eval.Invalid, "cannot apply <<"},
	`&p`:                    {eval.Syntax, "expected a value, found '&'; addresses"},
	`1 << 600`:              {eval.Invalid, "the constant is too large"},
	`len(c)`:                {eval.Invalid, "a variable does not show what its channel holds"},
	`in ** p`:               {eval.Invalid, "** raises to a power"},
	`08`:                    {eval.Invalid, "08 is no number in Go"},
	`2i`:                    {eval.Invalid, "complex numbers are not available"},
	`"\d"`:                  {eval.Invalid, `unknown escape \d`},
	`job{1} == *p`:          {eval.Syntax, "expected an operator or the end, found '{'; composite literals"},
	`msg.Ints | len()`:      {eval.Invalid, "too few arguments for len"},
	`repeat("ab", 1<<30)`:   {eval.Invalid, "a value here has more than"},
	`msg.NoAny.ID`:          {eval.Missing, "the nil interface has no field ID"},
	`msg.Nothing`:           {eval.Missing, "the struct has no field Nothing"},
	`int8(msg.Whole * 100)`: {eval.Unknown, "700 does not fit int8"},
	`p == q`:                {eval.Unknown, "whether the pointers of two variables are equal"},
	`long[4000]`:            {eval.Unknown, "a value was too large"},
	`login.password == "x"`: {eval.Unknown, "a value was not read: secret"},
	`untyped["g"] == 0`:     {eval.Unknown, "there is no key g"},

	strings.Repeat("(", 5000):                                   {eval.Invalid, "the expression is nested more than"},
	strings.Repeat("1<(", 50) + "1" + strings.Repeat(")<1", 50): {eval.Invalid, "the expression is nested more than"},
}

func TestBeyondGo(t *testing.T) {
	names := variables(t)
	for _, text := range truths {
		if got, err := evaluate(text, names); got != true || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range faults {
		got, err := evaluate(text, names)
		if err == nil || eval.ClassOf(err) != want.class || !strings.HasPrefix(err.Error(), want.message) {
			t.Errorf("%.60s: got %v, %#v; want %v", text, got, err, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, text := range truths {
		f.Add(text)
	}
	for text := range faults {
		f.Add(text)
	}
	names := variables(f)
	f.Fuzz(func(t *testing.T, text string) {
		defer func() {
			if failure := recover(); failure != nil && failure != (tooMuchWork{}) {
				panic(failure)
			}
		}()
		got, err := evaluate(text, names)
		if err == nil {
			eval.Format(got)
		} else if at := eval.FaultOf(err).At; at < 0 || at > len(text) {
			t.Errorf("the fault %v is at %d", err, at)
		}
	})
}
