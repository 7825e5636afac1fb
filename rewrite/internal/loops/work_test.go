package loops

import (
	"fmt"
	"go/token"
	"go/types"
	"runtime"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// Each package has a head, and a part that is repeated with %[1]d counting up and %[2]d one ahead.
// Four times as many parts must not take much more than four times the memory, which stands for the work.
func TestWorkGrowsWithThePackage(t *testing.T) {
	for _, test := range []struct {
		name, head, part, tail string
		parts                  int
	}{
		{
			"loops that are refused early", `import "unsafe"; func refused() { _ = unsafe.Pointer(nil) }`,
			"func f%[1]d(c chan int) { for range c { refused(); f%[2]d(c) } }", "func f%d(chan int) {}", 100,
		},
		{
			"calls that may look into every type", "func show(any) {}",
			"type t%[1]d struct{ next%[1]d *t%[2]d }; func f%[1]d(c chan int, v *t0) { for range c { show(v); defer f%[1]d(c, v) } }", "type t%d struct{}", 100,
		},
	} {
		allocated := func(parts int) uint64 {
			var text strings.Builder
			fmt.Fprintln(&text, "package p;", test.head)
			for i := range parts {
				fmt.Fprintf(&text, test.part+"\n", i, i+1)
			}
			fmt.Fprintf(&text, test.tail, parts)
			pkg, err := typed.Check("p", text.String(), typed.Importer{"unsafe": types.Unsafe})
			if err != nil {
				t.Fatal(err)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			found := 0
			for range allLoops(pkg, func(token.Pos, string) {}) {
				found++
			}
			runtime.ReadMemStats(&after)
			if found != parts {
				t.Fatalf("%s: found %d loops, want %d", test.name, found, parts)
			}
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(test.parts), allocated(4*test.parts); large > 5*small {
			t.Errorf("%s: %d bytes, and %d for four times the package", test.name, small, large)
		}
	}
}

func TestLoopThatReachesTooMuchIsRefused(t *testing.T) {
	for functions, want := range map[int]string{maxReached: "", maxReached + 1: "it may call more than 1000 functions"} {
		text := "func loop(c chan int) { for range c { f1() } }\n"
		for i := 1; i < functions; i++ {
			text += fmt.Sprintf("func f%d() { f%d() }\n", i, i+1)
		}
		if got := loopsIn(t, nil, "p", fmt.Sprintf("package p\n%sfunc f%d() {}", text, functions))["loop"].Refusal; got != want {
			t.Errorf("with %d functions the refusal is %q, want %q", functions, got, want)
		}
	}
}
