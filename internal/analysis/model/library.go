package model

import (
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// Libraries is the word of the statement "ignore libraries".
const Libraries = "libraries"

// InDependency reports whether a site is in a library other than the standard one.
func InDependency(site *trace.Site) bool {
	return site.Library && !checkpoint.IsStandard(site.Actual().Package)
}

// IsTask reports whether a dependency started g right at a call of the user's and ran their code on it, as errgroup's Go does.
// A model that ignores libraries counts such a goroutine even if it has no event of its own, and so notices one that left its work undone.
func IsTask(g *history.Goroutine) bool {
	return g.Origin == history.Spawned && InDependency(g.Site) && g.Site.HasUserFrame() && !g.IsLibrary()
}

// Handlers returns those of [history.Goroutine.Handlers] that have events of their own, which a model sees.
func Handlers(g *history.Goroutine) []string {
	var functions []string
	for _, h := range g.Handlers() {
		if h.HasOwnEvents {
			functions = append(functions, h.Function)
		}
	}
	return functions
}

// FunctionOf returns the function by which a model knows g. Of several handlers that is the first, and one with events of its own if there is any.
func FunctionOf(g *history.Goroutine) string {
	if !g.HasHandlers() {
		return g.Function()
	}
	if own := Handlers(g); len(own) > 0 {
		return own[0]
	}
	return g.Handlers()[0].Function
}
