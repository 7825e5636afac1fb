package console

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
	"github.com/ddgen/ddgen/internal/testenv/expressiontest"
)

type sample struct {
	N    int8
	Text string
	List []float64
	Next *sample
	Any  any
}

// evaluate works text out as a process would, after the way there.
func evaluate(text string) (string, error) {
	return evaluateFor(sample{N: 3, Text: "héllo", List: []float64{0.5, 2}, Any: &sample{N: 4}}, text)
}

func evaluateFor(message any, text string) (string, error) {
	expression, err := parseExpr(text)
	if err != nil {
		return "", err
	}
	var request protocol.Request
	if err := protocol.Decode(protocol.Encode(&protocol.Request{Expr: expression}), &request); err != nil {
		panic(err)
	}
	scope := &inspect.Scope{Message: reflect.ValueOf(message)}
	return scope.Print(request.Expr)
}

var expressions = map[string]string{
	"1 + 2*3":                            "7",
	"(0x10 + 0b11 + 1_000) % 7":          "4",
	"-9223372036854775808":               "-9223372036854775808",
	"7 / 2.0":                            "3.5",
	"'a' + 1 == 98":                      "true",
	"`a` + \"\\n\"":                      `"a\n"`,
	"90 * time.Second":                   "1m30s",
	"msg.N << 2":                         "12",
	"msg.Text[1:]":                       `"éllo"`,
	"msg.List[:1][0] < 1":                "true",
	"len(msg.List) == 2 && !false":       "true",
	"msg.Any.(*sample).N":                "4",
	"msg.Next == nil || msg.Next.N == 1": "true",
	"[]int{2: 5}":                        "[]int{0, 0, 5}",
	"float64(msg.N) / 2":                 "1.5",

	"1 / 0":         "error: zero",
	"msg.N + 300":   "error: 300",
	"msg.Next.N":    "error: is nil",
	"msg.List[2]":   "error: out of range",
	"msg.Any.(int)": "error: no int",
	"msg.Text[::2]": "error: no Go expression",
	"3i":            "error: complex numbers",
	"{1}":           "error: needs the name of its type",

	strings.Repeat("!", 5000) + "true": "error: nested more than",
	strings.Repeat("9", 5000):          "error: too long",
}

func TestExpressions(t *testing.T) {
	for text, want := range expressions {
		got, err := evaluate(text)
		if part, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && got != want {
			t.Errorf("%.40s: got %s and error %v, want %s", text, got, err, want)
		}
	}
}

func TestExpressionsAgreeWithGo(t *testing.T) {
	for _, c := range expressiontest.Cases(t) {
		if got, err := evaluateFor(expressiontest.Sample(), c.Text); c.Panics != (err != nil) || !c.Panics && got != "true" {
			t.Errorf("%s: got %s, %v; Go panics: %v", c.Text, got, err, c.Panics)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for text := range expressions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if left, right, ok := cutAssignment(text); ok && left+"="+right != text {
			t.Errorf("split into %q and %q", left, right)
		}
		if got, err := evaluate(text); (got == "") == (err == nil) {
			t.Errorf("got %q and error %v", got, err)
		}
	})
}
