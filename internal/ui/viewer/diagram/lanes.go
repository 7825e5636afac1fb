package diagram

import (
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Lane is a goroutine's line in the diagram.
type Lane struct {
	*history.Goroutine
	Fold     int32
	EndState history.EndState
}

// A Fold is the goroutines that one statement started with one function, for one test.
// A test's subtests are a fold too.
type Fold struct {
	Name    string `json:"name"`
	Process int    `json:"process"`
	Test    string `json:"test,omitempty"` // the top-level test that they work for
	Pos     string `json:"pos,omitempty"`  // where they were started
	First   int32  `json:"first"`          // lane
	Count   int32  `json:"count"`
}

// A foldKey is what the goroutines of a fold share.
type foldKey struct {
	test, function, starter string
	site                    *trace.Site
	origin                  history.Origin
}

// layLanes puts the folds of each process in the order in which they began, and keeps those of a test together.
func (x *Index) layLanes() {
	x.laneOf = make([]int32, len(x.Run.Goroutines))
	x.Lanes = make([]Lane, 0, len(x.Run.Goroutines))
	tests := make([]string, len(x.Run.Goroutines))
	for number, p := range x.Run.Processes {
		goroutines := p.GoroutinesByNumber()
		for _, g := range goroutines {
			tests[g.Index] = testOf(g, tests)
		}
		for _, ofTest := range display.Fold(goroutines, func(g *history.Goroutine) string { return tests[g.Index] }) {
			test := tests[ofTest[0].Index]
			for _, alike := range display.Fold(ofTest, func(g *history.Goroutine) foldKey { return foldKeyOf(g, test) }) {
				x.addFold(number, foldKeyOf(alike[0], test), alike)
			}
		}
	}
}

// testOf returns the top-level test that g works for, given those of earlier goroutines.
func testOf(g *history.Goroutine, tests []string) string {
	parent := g.Parent
	switch g.Origin {
	case history.Test:
		top, _, _ := strings.Cut(g.Function(), "/")
		return top
	case history.Fired:
		parent = g.Timer().Creator()
	}
	if parent == nil {
		return ""
	}
	return tests[parent.Index]
}

func foldKeyOf(g *history.Goroutine, test string) foldKey {
	key := foldKey{test: test, function: g.Function(), starter: g.Starter(), site: g.Site, origin: g.Origin}
	switch g.Origin {
	case history.Test:
		key.site = nil
		if key.function != test {
			key.function = test + "/…"
		}
	case history.Adopted:
		key.site = nil
	}
	return key
}

func (x *Index) addFold(process int, key foldKey, goroutines []*history.Goroutine) {
	fold := Fold{
		Name: Name(key.function), Process: process, Test: Name(key.test),
		First: int32(len(x.Lanes)), Count: int32(len(goroutines)),
	}
	if key.site != nil {
		fold.Pos = x.names.Position(key.site)
	}
	for _, g := range goroutines {
		x.laneOf[g.Index] = int32(len(x.Lanes))
		x.Lanes = append(x.Lanes, Lane{Goroutine: g, Fold: int32(len(x.Folds)), EndState: history.Unknown})
	}
	x.Folds = append(x.Folds, fold)
}

// isOver reports whether the lane's line ends at its last event, and does not run on to the edge.
func (l *Lane) isOver() bool { return l.EndState != history.Running }
