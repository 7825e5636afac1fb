package rerun

import (
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// narrowingCauses names the flags that kept out code in which the goroutines of a failed replay were seen, or by which they were started.
func (a *Attempt) narrowingCauses(seen *evidence) (causes []string) {
	if a.header.Narrowed == "" {
		return nil
	}
	blamed := map[string]bool{}
	blame := func(what, remedy string) {
		if remedy != "" && !blamed[remedy] {
			blamed[remedy], causes = true, append(causes, what+": "+remedy)
		}
	}
	frames := slices.Concat(seen.stuck, seen.callers)
	for _, g := range seen.goroutines {
		frames = append(frames, stacks.Frame{Function: g.Starter()})
	}
	for _, frame := range slices.Backward(frames) { // the outermost is the one that the user knows
		if pkg := packageOf(frame.Function); isInstrumentedByDefault(pkg) {
			blame(display.Clean(pkg)+" is not instrumented", a.remedyFor(pkg, frame.File))
		}
	}
	inTransport := slices.ContainsFunc(seen.sites, func(site trace.Site) bool { return within(transports, site.Actual().Package) })
	if !a.hasSockets() && (inTransport || seen.isStuckIn("net.")) {
		remedy := a.remedyFor("net/http", "") // leaving that out turns connections off too
		if slices.Contains(strings.Fields(a.header.Narrowed), "--net=false") {
			remedy = "record without --net=false"
		}
		blame("connections are not recorded", remedy)
	}
	return causes
}

// remedyFor says how to have a file of a package instrumented, or is "" if it was. The file may be unknown.
func (a *Attempt) remedyFor(pkg, file string) string {
	unseen := !a.process.ReachedRewritten(func(importPath string) bool { return importPath == pkg })
	switch {
	case a.header.Narrowed == trace.Twins && unseen:
		return "a plain go build of twins leaves it out; record with ddgen run, test or build"
	case a.header.Narrowed == trace.EarlierRelease && unseen:
		return "an earlier release of ddgen left it out; record again"
	}
	for _, flag := range slices.Backward(strings.Fields(a.header.Narrowed)) { // --skip overrides --deps
		name, value, _ := strings.Cut(flag, "=")
		named := slices.ContainsFunc(strings.Split(value, ","), func(pattern string) bool { return names(pattern, pkg, file) })
		if name == "--skip" && named || name == "--deps" && !named && unseen {
			return "record without " + display.Clean(flag)
		}
	}
	return ""
}

// names reports whether a pattern of --deps or --skip is known to match a package or its file. One that is a path is not.
func names(pattern, pkg, file string) bool {
	stem, wild := strings.CutSuffix(pattern, "...")
	matchesFile, _ := path.Match(path.Base(pattern), path.Base(file)) // the build has checked the pattern
	return pattern == pkg || wild && strings.HasPrefix(pkg+"/", stem) || pattern == "std" && isStandard(pkg) ||
		matchesFile && strings.HasSuffix(pattern, ".go")
}

// transports have the goroutines whose events follow the bytes of connections.
var transports = []string{"net/http", "net/rpc", "crypto/tls", "golang.org/x/net/http2", "google.golang.org/grpc"}

// isInstrumentedByDefault leaves out the standard packages for whose sake nobody should change a flag.
func isInstrumentedByDefault(pkg string) bool {
	if isStandard(pkg) {
		return within(transports, pkg) || within([]string{"database/sql", "expvar", "log", "os/exec"}, pkg)
	}
	return runtimepath.Machinery(pkg) == ""
}

func isStandard(pkg string) bool {
	host, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(host, ".")
}

// within reports whether an import path is one of roots, or lies beneath one.
func within(roots []string, pkg string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}

// packageOf returns the import path in a function's name as a stack trace has it.
func packageOf(function string) string {
	pkg, _, _ := stacks.SplitFunction(function)
	return pkg
}
