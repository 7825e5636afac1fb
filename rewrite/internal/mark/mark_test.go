package mark

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

func TestRead(t *testing.T) {
	for _, c := range []struct{ comment, want string }{ // a ! follows a value that may panic
		{"done", "done"},
		{"step n p.size", "step n=n size=p.size!"},
		{"step n -n, n - 1 // a remark", "step n=n -n=-n n-1=n - 1"},
		{"step count = len(list) last=list[n] n==1", "step count=len(list) last=list[n]! n==1=n==1!"},
		{"", "a name of up to 60 letters"},
		{"step n n", "two values are called n"},
		{"step n +", "is not an expression"},
		{"step missing", "missing: undefined: missing"},
		{"step f()", "cannot call a function"},
		{"step m[1]", "cannot index a map"},
		{"step len(c)", "cannot take the length of a channel"},
		{"step <-c", "can hold only variables"},
	} {
		pkg, err := typed.Check("p", "package p\nfunc f() int\nfunc g(n int, p *struct{ size int }, list []int, m map[int]int, c chan int) {\n"+Directive+" "+c.comment+"\n}", nil)
		if err != nil {
			t.Fatal(err)
		}
		got, values, err := Read(pkg, pkg.Files[0].Syntax.Comments[0].List[0])
		for _, v := range values {
			got += " " + v.Label + "=" + v.Text + map[bool]string{true: "!"}[v.MayPanic]
		}
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.comment, got, err, c.want)
		}
	}
}
