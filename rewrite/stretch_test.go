package rewrite

import (
	"bytes"
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

func TestFinalOutputPrintsOnlyDeclarationsWithSites(t *testing.T) {
	// The printer would mend the spacing of whatever it is given.
	const text = `package p

func  copied1( ) {}
func  printed1(c chan int) { c <- 1 } /* a comment
that goes on */
func  printed2( ) {}

//go:noinline
func  copied2( ) { copied1() }
var  printed3 = 1; var printed4 = make(chan int)
func  printed5(c chan int) {
	//ddgen:snapshot
	close(c)
}
func  copied3( ) { copied2() } // the end`
	pkg, err := typed.Check("p", text, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := newSource(pkg)
	s.findSites()
	output, err := s.print(s.files[0], []byte(text), Options{Runtime: typed.DefaultRuntime, Final: true, ReadFile: func(string) ([]byte, error) { return nil, nil }})
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Count(output, []byte("func  copied")) != 3 || bytes.Contains(output, []byte("\nfunc  printed")) || !bytes.Contains(output, []byte("ddgen.Snapshot(")) {
		t.Errorf("the wrong declarations were printed:\n%s", output)
	}
	kept := landmarks(t, "p.go", output)
	for landmark, count := range landmarks(t, "p.go", []byte(text)) {
		if kept[landmark] < count {
			t.Errorf("lost %s:\n%s", landmark, output)
		}
	}
}
