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
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// A class says how a request is recorded. It must be the same for the same request in a recording and in its replay.
type class uint8

const (
	// ordinary is the program's request, which its goroutine repeats in its place.
	ordinary class = iota
	// real is ddgen's own, or harmless. It is never recorded, and always done.
	real
	// within is part of the work of an operation that is recorded as a whole. A replay does none of that.
	within
	// optional is made by code that is not recorded and follows the real clock or the collector, such as package testing.
	optional
	// shared is made under a sync.Once that is not recorded, and so by whichever goroutine comes first.
	shared
)

// An asker is what the stack says of a request.
type asker struct {
	class     class
	traits    trait        // of the frames up to the user's
	nearest   *function    // the first that is no conduit, or nil
	once      *function    // that the Once runs, if the class is shared
	call      callers.Call // the user's nearest, or else the place of the nearest function
	inProgram bool         // a frame is not the standard library's or ddgen's
	direct    bool         // only the standard library stands between the user's call and the system
}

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

// identify reads the stack of the request under way, from the system outwards, as far as the user's code.
//
// The first frame that decides does so. Those of ddgen's and of package testing count only while all before them
// are the standard library's, since they also call the program. The request is also real if the nearest function has one of the given traits.
//
//go:norace
func identify(realIf trait) (a asker) {
	var stack callers.Stack
	var callee, library *callers.Frame
	var previous, inOnce *function
	var left, decided, indirect bool // this package; the class; see [asker.direct]
	for frames := stack.Next(); frames != nil; frames = stack.Next() {
		all := functionsAt(stack.Address)
		for i := range all {
			f := &all[i]
			if !left && f.traits&ofEdge != 0 {
				continue
			}
			left, a.traits = true, a.traits|f.traits
			if a.nearest == nil && f.traits&conduit == 0 {
				a.nearest = f
				if f.traits&realIf != 0 && inOnce == nil {
					return asker{class: real}
				}
			}
			switch {
			case decided:
			case f.traits&runsOnce != 0 && inOnce == nil:
				inOnce = previous
			case f.traits&ofSync != 0:
			case inOnce != nil && f.traits&ofDdgen == 0:
				a.class, a.once, decided = shared, inOnce, true
			case !a.inProgram && f.traits&(machinery|harmless) != 0:
				return asker{class: real}
			case !a.inProgram && f.traits&unrecorded != 0:
				a.class, decided = optional, true
			default:
				previous, inOnce, a.inProgram = f, nil, a.inProgram || f.traits&(standard|ofDdgen) == 0
			}
		}
		for _, f := range *frames {
			if f.Own && !isConduit(all, f.Package) {
				a.call, a.inProgram, a.direct = *f.CallOf(callee), true, !indirect && a.traits&ofDdgen == 0
				return a.settled(decided)
			}
			indirect = indirect || !isStandard(f.Package)
			if library == nil && a.nearest != nil {
				library = f
			}
			callee = f
		}
	}
	if library != nil {
		a.call = *library.CallOf(nil)
	}
	return a.settled(decided)
}

// isConduit reports whether a package of one of the functions is one. ddgen uses those too, even where they are the code under test.
//
//go:norace
func isConduit(functions []function, importPath string) bool {
	for i := range functions {
		if functions[i].importPath == importPath && functions[i].traits&conduit != 0 {
			return true
		}
	}
	return false
}

// settled adds what the goroutine tells to what its stack has.
//
//go:norace
func (a asker) settled(decided bool) asker {
	g := gate.Identified()
	switch {
	case g != nil && g.Inside && (a.class != shared || world != nil):
		a.class = within
	case decided, g != nil, a.inProgram:
	case a.traits&collects != 0:
		a.class = optional
	case a.traits&ofNet != 0: // one of the goroutines with which package net dials and resolves
		a.class = within
	}
	return a
}
