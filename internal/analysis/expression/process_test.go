package expression_test

import (
	"fmt"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/expression"
	"github.com/ddgen/ddgen/internal/base/eval"
)

// outline writes a node as its form's number, its text and its arguments.
func outline(n *eval.Node) string {
	text := fmt.Sprintf("(%d %s", n.Form, n.Text)
	for _, arg := range n.Args {
		text += outline(arg)
	}
	return text + ")"
}

// A run keeps its binary and a trace its changes, so the forms up to 14 must keep these numbers and this layout.
func TestParseForProcess(t *testing.T) {
	for text, want := range map[string]string{
		`0x10 + 1<<100>>99`:       `(2 18)`,
		`'a' + 1`:                 `(3 98)`,
		`1 / 4.0`:                 `(4 2.5e-01)`,
		`2 * time.Second`:         `(11 time.Duration(2 2000000000))`,
		`0.1 + 0.2 == 0.3`:        `(1 true)`,
		`a.b["c"][:n]`:            `(8 (7 (6 b(1 a))(5 c))(2 0)(1 n))`,
		`not a and 1 < n <= 2`:    `(10 &&(9 !(1 a))(10 &&(10 <(2 1)(1 n))(10 <=(1 n)(2 2))))`,
		`&pool.Job{ID: 1, {}}`:    `(9 &(12 pool.Job(13 (1 ID)(2 1))(12 )))`,
		`map[K][2]*G[a, b]{}`:     `(12 map[K][2]*G[a, b])`,
		`(<-chan int)(nil)`:       `(11 <-chan int(1 nil))`,
		`make(chan struct{}, n)`:  `(11 make(1 chan struct{})(1 n))`,
		`x.(func(int) error)`:     `(14 func(int) error(1 x))`,
		`if a { T{} } else { b }`: `(19 if(1 a)(12 T)(1 b))`,
		`[1] in (x)`:              `(22 (10 in(21 [(2 1))(1 x)))`,
		`p?.x`:                    `(22 (6 x(1 p)))`,
	} {
		if root, err := expression.ParseForProcess(text); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := outline(root); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestCutAssignment(t *testing.T) {
	for text, want := range map[string]string{`m["="] = a == b`: `m["="] `, `m[a <= b]=1`: `m[a <= b]`, `a == b`: ``, `"a = b`: ``} {
		if left, _, ok := expression.CutAssignment(text); left != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", text, left, ok)
		}
	}
}
