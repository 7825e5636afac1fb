package build

import (
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

// computing has the standard packages, with those beneath them, in which no goroutine waits for the program and
// whose results depend on no order. Their locks and pools guard caches. Events there would order goroutines that have nothing
// to do with each other, and would differ between a whole run and a part of it, which finds the caches cold.
// With them are the parts of Go's own runtime and test harness, whose goroutines follow the collector and the real clock.
var computing = strings.Fields(`
	archive compress container crypto debug embed encoding flag go hash html image index io/ioutil math mime
	net/mail net/netip net/url os/user plugin regexp text time unicode unique vendor
	internal runtime testing`)

// waiting has the exceptions to [computing].
var waiting = strings.Fields(`crypto/tls crypto/x509 encoding/gob mime/multipart testing/quick`)

// onlyComputes reports whether a standard package has nothing to record.
func onlyComputes(importPath string) bool {
	return slices.ContainsFunc(computing, func(root string) bool { return within(root, importPath) }) && !slices.Contains(waiting, importPath)
}

// modelledFiles returns the files of pkg whose work the runtime records as a whole, so that rewriting them would record it twice.
// Calls of package context are rewritten where they stand, and package net is patched.
func modelledFiles(pkg *gotool.Package) []string {
	if pkg.Standard && pkg.Path() == "crypto/tls" {
		return []string{"cache.go"} // of parsed certificates, on which nothing depends but a replay's speed
	}
	if !pkg.Standard || pkg.Path() != "context" && pkg.Path() != "net" {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(pkg.GoFiles, pkg.CgoFiles), func(name string) bool {
		return name == "pipe.go" || strings.HasSuffix(name, "_test.go")
	})
}
