package gate

import (
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// CurrentOn is [Current] for an operation on a socket, given by its number in the recording.
// A server starts a goroutine for each connection, and only that tells them apart.
//
//go:norace
func CurrentOn(at site.Text, socket uint64) *goroutine.G {
	if g, id := goroutine.Current(); g.ID != id {
		adopt(g, at, socket)
	}
	return Current(at)
}
