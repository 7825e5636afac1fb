package edge

import (
	"path"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/stacks"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/callers"
)

// A trait is something that a function on the stack tells.
type trait uint32

const (
	conduit    trait = 1 << iota // it only passes a request on
	standard                     // it is in the standard library
	ofDdgen                      // it is in ddgen's runtime
	machinery                    // it is ddgen's, and never calls the program
	ofEdge                       // it is in this package
	ofSync                       // it is in package sync
	runsOnce                     // it runs the function of a sync.Once
	unrecorded                   // what it asks is optional
	harmless                     // what it asks is real
	logs                         // it is in package log or log/slog
	ofNet                        // it is package net's
	collects                     // it runs finalizers or cleanups
	starts                       // it starts a child process
	polls                        // it is in package internal/poll
	restores                     // it reads a variable only to put it back later
	makesKeys                    // it is in a crypto package that draws random bytes for its own use
	keepsTime                    // it goes by the real clock, in a replay too
)

// A function is one frame's, inlined or not.
type function struct {
	importPath string
	hash       uint64 // of its name
	traits     trait
}

// traitsOfTree gives those of standard packages, with the packages beneath them.
var traitsOfTree = map[trait]string{
	conduit:    "bufio crypto/internal crypto/rand fmt hash/maphash internal io math/rand os path runtime sync syscall time",
	unrecorded: "internal/coverage internal/fuzz runtime/coverage runtime/pprof runtime/trace testing",
	logs:       "log",
	polls:      "internal/poll",
}

// traitsOfPackage is for a package alone.
var traitsOfPackage = map[string]trait{"sync": ofSync, "net": ofNet | keepsTime, "context": keepsTime, "testing": keepsTime}

var traitsByFunction = map[string]trait{
	"testing.common.Setenv":               restores,
	"testing.T.Deadline":                  conduit,
	"sync.Once.doSlow":                    runsOnce,
	"internal/poll.FD.destroy":            harmless, // which only a real descriptor comes to, on whichever goroutine used it last
	"crypto/internal/sysrand.read":        harmless, // its caller observes the bytes
	"internal/syscall/unix.KernelVersion": harmless, // which a Once asks, perhaps for ddgen before the program begins
	"os.processHandle.closeHandle":        unrecorded,
	"os.startProcess":                     starts,
	"os/exec.Cmd.Start":                   starts,
	"runtime.runFinalizers":               collects,
	"runtime.runCleanups":                 collects,
	"internal/singleflight.Group.doCall":  ofNet,
}

// ownFolders have ddgen's packages whose requests are their own. The others stand between the program's functions.
var ownFolders = []string{"internal/base", "internal/runtime/modes", "internal/runtime/process", "internal/runtime/quiesce", "internal/runtime/recorder"}

func isWithin(importPath string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(importPath+"/", root+"/") })
}

func isStandard(importPath string) bool {
	host, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(host, ".")
}

func traitsOf(importPath, name, file string) (traits trait) {
	if folder, ours := strings.CutPrefix(importPath, runtimepath.Root); ours && isWithin(folder, runtimepath.Folders) {
		switch {
		case folder == "internal/runtime/edge":
			return ofDdgen | ofEdge | machinery
		case isWithin(folder, ownFolders):
			return ofDdgen | machinery
		case runtimepath.IsMachinery(importPath):
			return ofDdgen
		}
		return conduit | standard // a library that the program may use too
	}
	if path.Dir(file) == runtimepath.FileRoot+"rt" { // a literal that was inlined is named after its caller
		return ofDdgen
	}
	if !isStandard(importPath) {
		return 0
	}
	for trait, roots := range traitsOfTree {
		if isWithin(importPath, strings.Fields(roots)) {
			traits |= trait
		}
	}
	switch {
	case strings.HasPrefix(importPath, "crypto/") && traits&conduit == 0:
		traits |= makesKeys
	case strings.HasPrefix(importPath, "internal/coverage"): // it names its files after the time, which must be the recorded one
		traits &^= conduit
	}
	return traits | standard | traitsOfPackage[importPath] | traitsByFunction[importPath+"."+name]
}

// functions has those at each return address, innermost first.
var functions container.Cache[[]function]

//go:norace
func functionsAt(address uintptr) []function {
	if found := functions.Get(uint64(address)); found != nil {
		return *found
	}
	frames := callers.AllAt(address)
	found := make([]function, len(frames))
	for i, frame := range frames {
		importPath, name, _ := stacks.SplitFunction(frame.Function)
		found[i] = function{string([]byte(importPath)), wire.MixString(0, frame.Function), traitsOf(importPath, name, frame.File)}
	}
	return *functions.Add(uint64(address), &found)
}
