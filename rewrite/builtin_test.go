package rewrite

import (
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// Package confine tests the proof itself. It must be told of only those operations that have a site.
func TestOnlyRecordedOperationsKeepAChannelConfined(t *testing.T) {
	for directive, want := range map[string]string{"": "MadeConfined", "//ddgen:ignore": "Made", "//go:nosplit": "Made"} {
		for _, use := range []string{"<-c", "c <- 1", "select { case c <- 1: default: }", "select { case <-(c): }", "for range c {}", "close(c)"} {
			pkg, err := typed.Check("p", "package p\nfunc f() { g(make(chan int)) }\n"+directive+"\nfunc g(c chan int) { "+use+" }", nil)
			if err != nil {
				t.Fatal(err)
			}
			s := newSource(pkg)
			s.findSites()
			s.confine()
			if got := s.files[0].sites[0].standIn; got != want {
				t.Errorf("with %q before %s: got %s, want %s", directive, use, got, want)
			}
		}
	}
}
