package network

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A candidate is a frame as the site of an operation.
type candidate struct {
	text     site.Text
	plumbing bool
	patch    bool // it was added to package net, and may be on the stack only in a recording or only in a replay
}

var (
	candidates container.Cache[candidate] // by the address of the frame
	warned     container.Cache[string]    // by the address of the site
)

// caller returns the site of the operation under way: the nearest frame that does more than pass bytes on.
// Bytes reach a connection through any number of interfaces, so no rewrite could tell, and the stack must.
//
//go:norace
func caller() site.Text {
	var outermost site.Text
	var stack callers.Stack
	for frames := stack.Next(); frames != nil; frames = stack.Next() {
		for _, f := range *frames {
			c := candidateOf(f)
			if !c.plumbing {
				return c.text
			}
			if !c.patch {
				outermost = c.text
			}
		}
	}
	return outermost
}

//go:norace
func candidateOf(f *callers.Frame) *candidate {
	if c := candidates.Get(f.Key()); c != nil {
		return c
	}
	folder := f.Package + "/"
	within := func(root string) bool { return strings.HasPrefix(folder, root+"/") }
	c := &candidate{text: f.Site("").Encode(), plumbing: !f.Own && (f.Package == "net" || slices.ContainsFunc(plumbing, within))}
	c.patch = f.Package == "net" && strings.Contains(f.Function, "ddgen")
	if !c.plumbing {
		goroutine.SiteIn(c.text, f.File)
	}
	return candidates.Add(f.Key(), c)
}

// plumbing has the packages, with those beneath them, that only pass bytes on.
var plumbing = []string{"bufio", "bytes", "compress", "crypto", "encoding", "fmt", "io", "log", "net/textproto", "os", "strings", "sync"}

// warnOnce tells the user of a replay something about a site.
//
//go:norace
func warnOnce(at site.Text, message string) {
	if warned.Add(at.Address()|1, &message) == &message {
		gate.Warn(at, message)
	}
}
