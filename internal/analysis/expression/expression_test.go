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
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/valuejson"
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
	left := 1 << 22
	scope := expression.Scope{
		Resolve: func(n *expression.Node) (any, bool) { return names[n.Text], n.Form == expression.Name },
		Call:    func(name string, _ []any) (any, error) { return nil, fmt.Errorf("no function %s", name) },
		Spend: func(work int) {
			left -= work
			if left < 0 {
				panic(tooMuchWork{})
			}
		},
	}
	return scope.Evaluate(root)
}

type tooMuchWork struct{}

func TestAgreesWithGo(t *testing.T) {
	names := variables(t)
	for _, c := range expressiontest.Cases(t) {
		got, err := evaluate(c.Text, names)
		if c.Panics && (err == nil || expression.ClassOf(err) != expression.Panic) || !c.Panics && (err != nil || got != true) {
			t.Errorf("%s: got %v, %v; Go panics: %v", c.Text, got, err, c.Panics)
		}
	}
}

// truths use what Go lacks, or values that the oracle has not.
var truths = []string{
	`in + not*let == 7 && or in [4] && not in [2]`, `not (in > 1) and (in > 1 or true)`, `5 not in 1..3`, `1 < in + 1 <= 2`, `2 ** 3 ** 2 == 512`,
	`(msg.Bool ? 1 : 1/msg.Zero) == 1`, `if in > 1 { false } else if in > 0 { true } else { false }`, `'ab' == "ab"`, `msg.Ints[-1] == 2`, `msg.Ints[-2:] == [1, 2]`,
	`(msg.Stock["bolts"] ?? 5) == 5`, `msg.Stock["nuts"] ?? 5 > 10`, `(msg.NoP.ID ?? -1) == -1`, `msg.NoP?.ID == nil`, `(msg.Ints[9] ?? 1) == 1`, `msg.Stock.nuts == 11`,
	`"nuts" in msg.Stock && 200 in msg.Names && keys(msg.Names) == [200] && values(msg.Names) == ["high"]`, `byAny[1] == 5 && byAny["1"] == 6 && byAny[int8(1)] == 0`,
	`all(msg.Ints, # < 4) && any(msg.Ints, { # == 1 }) && none(msg.NoInts, true) && one(msg.Ints, # > 2) && count(msg.Ints, # > 1) == 2`,
	`filter(msg.Ints, # > 1) == [3, 2] && map([msg.P], .ID) == [4] && any([1, 0], 1/# == 1)`,
	`sum([msg.Uint8, msg.Uint8]) == 400 && sum([msg.Uint64, -1]) == msg.Uint64 - 1 && sum([1, 0.5]) == 1.5`,
	`sum([math.MaxInt64, 1, -2]) == math.MaxInt64 - 1`, `count < msg.Uint64 && -count < msg.Uint64 && count + msg.Uint8*1 == 203 && count > 2.5 && count/2 == 1`,
	`min(msg.Ints) == 1 && max(msg.NoInts) == nil && mean(msg.Ints) == 2 && median([1, 2, 3, 9]) == 2.5 && abs(msg.Negative) == 7 && floor(msg.Float64) == -3`,
	`sort(msg.Ints) == [1, 2, 3] && sort(msg.Ints, "desc") == reverse(1..3) && first(msg.Ints) == 3 && last(take(msg.Ints, 2)) == 1 && get(msg.Ints, 9) == nil`,
	`uniq(concat(msg.Ints, [1])) == msg.Ints && flatten([[1], [[2]]]) == [1, 2] && type(msg.Text) == "string" && type(msg.Uint) == "uint"`,
	`upper(trim(" a ")) + repeat("b", 2) == "Abb" && join(split("a,b", ","), "+") == replace("a-b", "-", "+") && indexOf(msg.String, "l") == 3`,
	`msg.String matches "^h" && msg.String contains "é" && msg.String startsWith "h" && msg.String not endsWith "h" && strings.HasPrefix(msg.String, "hé")`,
	`int("12") == 12 && float("0.5") == 0.5 && string(0.5) == "0.5" && strconv.Itoa(in) == "1"`, `wait > time.Second && wait/time.Millisecond == 1500`,
	`long[5] == 0 && long != nil && f != nil && c != nil && *p == *q && p.(*job).ID == 1 && tree["a"]["b"] == nil`, `untyped["f"] > 6.5`,
}

// faults maps an expression to its fault's class and the beginning of its message.
var faults = map[string]struct {
	class   expression.Class
	message string
}{
	`msg.Int == "7"`:        {expression.Mismatch, "mismatched types int and string"},
	`msg.Int == msg.Int64`:  {expression.Mismatch, "mismatched types int and int64; convert one"},
	`msg.Int + msg.Whole`:   {expression.Invalid, "mismatched types int and float64"},
	`msg.Int == 7.5`:        {expression.Mismatch, "the constant 7.5 does not fit the type int"},
	`msg.Uint8 < 256`:       {expression.Invalid, "the constant 256 does not fit the type uint8"},
	`msg.Uint > -1`:         {expression.Invalid, "the constant -1 does not fit the type uint"},
	`msg.String == 'h'`:     {expression.Mismatch, "mismatched types string and untyped rune"},
	`msg.Stock[1]`:          {expression.Mismatch, "mismatched types string and untyped int"},
	`"a" in msg.Ints`:       {expression.Mismatch, "mismatched types"},
	`msg.Whole % 2`:         {expression.Invalid, "cannot apply % to float64"},
	`msg.Bool < true`:       {expression.Invalid, "cannot apply < to bool and bool"},
	`!msg.Int`:              {expression.Invalid, "expected true or false, found 7"},
	`msg.Int / 0`:           {expression.Invalid, "division by zero"},
	`uint8(200) + 100`:      {expression.Invalid, "the constant 300 does not fit"},
	`msg.Whole == 1<<in`:    {expression.Invalid, "the shifted constant would be a float64"},
	`1 << 600`:              {expression.Invalid, "the constant is too large"},
	`len(c)`:                {expression.Invalid, "a variable does not show what its channel holds"},
	`in ** p`:               {expression.Invalid, "** raises to a power"},
	`08`:                    {expression.Invalid, "08 is no number in Go"},
	`2i`:                    {expression.Invalid, "complex numbers are not available"},
	`"\d"`:                  {expression.Invalid, `unknown escape \d`},
	`job{1} == *p`:          {expression.Invalid, "expected an operator or the end, found '{'; composite literals"},
	`msg.Ints | len()`:      {expression.Invalid, "too few arguments for len"},
	`repeat("ab", 1<<30)`:   {expression.Invalid, "a value here has more than"},
	`msg.NoAny.ID`:          {expression.Missing, "the nil interface has no field ID"},
	`msg.Nothing`:           {expression.Missing, "the struct has no field Nothing"},
	`int8(msg.Whole * 100)`: {expression.Unknown, "700 does not fit int8"},
	`p == q`:                {expression.Unknown, "whether the pointers of two variables are equal"},
	`long[4000]`:            {expression.Unknown, "a value was too large"},
	`login.password == "x"`: {expression.Unknown, "a value was not read: secret"},
	`untyped["g"] == 0`:     {expression.Unknown, "there is no key g"},

	strings.Repeat("(", 5000):                                   {expression.Invalid, "the expression is nested more than"},
	strings.Repeat("1<(", 50) + "1" + strings.Repeat(")<1", 50): {expression.Invalid, "the expression is nested more than"},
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
		if err == nil || expression.ClassOf(err) != want.class || !strings.HasPrefix(err.Error(), want.message) {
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
			expression.Format(got)
		} else if at := expression.FaultOf(err).At; at < 0 || at > len(text) {
			t.Errorf("the fault %v is at %d", err, at)
		}
	})
}
