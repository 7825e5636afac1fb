package network

import (
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// A frame is a return address as a candidate for an operation's site.
type frame struct {
	text site.Text
	rank rank
}

// A rank says how much a frame tells the user.
type rank uint8

const (
	ofRuntime rank = iota // Go's or ddgen's
	ofPlumbing
	ofLibrary
	ofProgram
)

var (
	frames container.Cache[frame]  // by return address
	warned container.Cache[string] // by the address of the site
)

// caller returns the site of the operation under way. Bytes reach a connection
// through any number of interfaces, so no rewrite could tell, and the stack must.
//
//go:norace
func caller() site.Text {
	var callers [20]uintptr // no more than recorder.Sites looks through for the file
	best := new(frame)
	for _, pc := range callers[:runtime.Callers(2, callers[:])] {
		f := frames.Get(uint64(pc))
		if f == nil {
			f = addFrame(pc)
		}
		if f.rank > best.rank {
			best = f
			if f.rank == ofProgram {
				break
			}
		}
	}
	goroutine.Site(best.text)
	return best.text
}

//go:norace
func addFrame(pc uintptr) *frame {
	found, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	importPath, function := splitFunction(found.Function)
	f := &frame{
		text: site.Site{Package: importPath, Function: function, File: path.Base(found.File), Line: found.Line}.Encode(),
		rank: rankOf(importPath),
	}
	if runtimepath.IsMachinery(found.Function) {
		f.rank = ofRuntime
	}
	return frames.Add(uint64(pc), f)
}

// splitFunction turns example.com/kv.(*Store[...]).serve.func1 into example.com/kv and Store.serve.
func splitFunction(name string) (importPath, function string) {
	name = strings.NewReplacer("[...]", "", "(*", "", ")", "").Replace(name)
	folder, rest := path.Split(name)
	importPath, function, _ = strings.Cut(rest, ".")
	for _, suffix := range []string{".func", ".gowrap", ".deferwrap", "-range"} {
		if before, after, found := strings.Cut(function, suffix); found && after != "" && '0' <= after[0] && after[0] <= '9' {
			function = before
		}
	}
	return folder + strings.ReplaceAll(importPath, "%2e", "."), function
}

// plumbing has the packages, with those beneath them, that only pass bytes on.
var plumbing = []string{"bufio", "bytes", "compress", "crypto", "encoding", "fmt", "io", "log", "net/textproto", "os", "strings", "sync"}

var mainModule = func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Path
	}
	return ""
}()

func rankOf(importPath string) rank {
	within := func(root string) bool { return strings.HasPrefix(importPath+"/", root+"/") }
	switch {
	case within("runtime"):
		return ofRuntime
	case importPath == "net" || slices.ContainsFunc(plumbing, within):
		return ofPlumbing
	case importPath == "main" || within(mainModule) || within(mainModule+"_test") || strings.HasPrefix(importPath, "command-line-arguments"):
		return ofProgram
	}
	return ofLibrary
}

// warnOnce tells the user of a replay something about a site.
//
//go:norace
func warnOnce(at site.Text, message string) {
	if warned.Add(at.Address()|1, &message) == &message {
		gate.Warn(at, message)
	}
}
