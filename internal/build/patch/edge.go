package patch

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// The patches in this file put ddgen's package edge between a program and its system. Each declares the same variable, which that package sets.

var (
	//go:embed edge.go.txt
	edgeHooks string
	//go:embed syscall.go.txt
	syscallHooks string
	//go:embed environment.go.txt
	environmentHooks string
	//go:embed poll.go.txt
	pollHooks string
	//go:embed process.go.txt
	processHooks string
	//go:embed user.go.txt
	userHooks string
)

// An edgePatch is what one package needs. Its steps are taken in the order of its fields.
type edgePatch struct {
	changes []change
	calls   []renaming
	added   string // a Go file whose functions take the place of their namesakes, as in [Net]
	host    string // the file that gets what is added
}

func (e edgePatch) apply(importPath string, sources Sources) (Sources, error) {
	steps := []func(Sources) (Sources, error){
		func(s Sources) (Sources, error) { return applyChanges(importPath, s, e.changes) },
		func(s Sources) (Sources, error) { return renameCalls(s, e.calls) },
		func(s Sources) (Sources, error) { return replaceNamesakes(s, e.host, cmp.Or(e.added, "package p")) },
	}
	changed, err := inTurn(sources, steps...)
	if err != nil {
		return nil, err
	}
	return changed, addDeclarations(changed, sources, e.host, edgeHooks)
}

func newEdgePatch(importPath, without string, e edgePatch) *Patch {
	return &Patch{Package: importPath, Without: without, Apply: func(sources Sources, _ string) (Sources, error) { return e.apply(importPath, sources) }}
}

const withoutFiles = "files are not recorded, so a replay needs --live"

// Environment tells the runtime of each environment variable that is read.
var Environment = &Patch{
	Package: "syscall",
	Without: "a divergence cannot name a changed environment variable",
	Apply: func(sources Sources, _ string) (Sources, error) {
		host := "env_unix.go"
		if slices.ContainsFunc(slices.Collect(maps.Keys(sources)), func(path string) bool { return filepath.Base(path) == "env_windows.go" }) {
			host = "env_windows.go"
		}
		return edgePatch{added: environmentHooks, host: host}.apply("syscall", sources)
	},
}

// Syscall needs [Environment], which declares its variable. It hands each system call on Linux to the runtime, before and after it is made. The call
// itself stays in its function, so that a stack trace of a goroutine that waits there is the native one.
var Syscall = &Patch{Package: "syscall", Without: withoutFiles, Apply: patchSyscall}

func patchSyscall(sources Sources, _ string) (Sources, error) {
	return inTurn(sources,
		func(s Sources) (Sources, error) { return applyChanges("syscall", s, syscallChanges()) },
		func(s Sources) (Sources, error) {
			return renameCalls(s, []renaming{{"zsyscall_", "rawSyscallNoError", "ddgenSyscallNoError"}})
		},
		func(s Sources) (Sources, error) { return replaceNamesakes(s, "syscall_linux.go", syscallHooks) },
	)
}

func syscallChanges() []change {
	const (
		enter = "var call ddgenCall; if ddgenEdge != nil { call.Trap, call.Args = trap, [6]uintptr{%[1]s}; " +
			"if ddgenEnter(&call) { return call.Result, 0, Errno(call.Errno) }; %[1]s = %[2]s }"
		leave      = "if call.WantsResult { ddgenLeave(&call, r1, err) }; return%s"
		three, six = "a1, a2, a3", "a1, a2, a3, a4, a5, a6"
		firstThree = "call.Args[0], call.Args[1], call.Args[2]"
		allSix     = firstThree + ", call.Args[3], call.Args[4], call.Args[5]"
		// whole records a function that changes every thread, by Go's runtime or by the C library.
		whole = "if ddgenEdge != nil { if answer, answered := ddgenEdge.Ask(%q, int(%s), nil); answered { return %s }; defer func() { ddgenTell(%s) }() }"
	)
	changes := []change{
		{file: "syscall_linux.go", function: "RawSyscall6", parameters: "trap a1 a2 a3 a4 a5 a6", first: fmt.Sprintf(enter, six, allSix), final: leave},
		{
			file: "syscall_linux.go", function: "Syscall", parameters: "trap a1 a2 a3", first: fmt.Sprintf(enter, three, firstThree), final: leave,
			replace: []replacement{{"RawSyscall6", "ddgenSyscall6"}},
		},
		{
			file: "syscall_linux.go", function: "Syscall6", parameters: "trap a1 a2 a3 a4 a5 a6", first: fmt.Sprintf(enter, six, allSix), final: leave,
			replace: []replacement{{"RawSyscall6", "ddgenSyscall6"}},
		},
		{function: "Exec", parameters: "argv0 argv envv", first: fmt.Sprintf(whole, "exec", "0", "ddgenError(answer)", "0, 0, err")},
		{function: "Gettimeofday", parameters: "tv", first: "if ddgenEdge != nil { return ddgenTimeOfDay(tv) }"},
	}
	for _, name := range []string{"AllThreadsSyscall", "AllThreadsSyscall6"} {
		first := fmt.Sprintf(whole, "all threads", "trap", "uintptr(answer.Numbers[0]), 0, Errno(answer.Numbers[2])", "int(r1), 0, errnoErr(err)")
		changes = append(changes, change{function: name, parameters: anyParameters, first: first})
	}
	for _, name := range strings.Fields("Setegid Seteuid Setgid Setgroups Setregid Setresgid Setresuid Setreuid Setuid") {
		first := fmt.Sprintf(whole, strings.ToLower(name), "0", "ddgenError(answer)", "0, 0, err")
		changes = append(changes, change{function: name, parameters: anyParameters, first: first})
	}
	return changes
}

// Fcntl has the one call that the standard library makes through Go's runtime go through package syscall.
var Fcntl = &Patch{Package: "internal/syscall/unix", Without: withoutFiles, Apply: func(sources Sources, _ string) (Sources, error) {
	return applyChanges("internal/syscall/unix", sources, []change{{function: "Fcntl", parameters: "fd cmd arg", replace: []replacement{{
		"val, errno := fcntl(int32(fd), int32(cmd), int32(arg))",
		"result, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), uintptr(cmd), uintptr(arg)); val := int32(result)",
	}}}})
}}

// Poll records what package internal/poll decides with no system call, and keeps a replay's descriptors, which are only numbers, from the system.
var Poll = &Patch{Package: "internal/poll", Without: withoutFiles, Apply: patchPoll}

func patchPoll(sources Sources, _ string) (Sources, error) {
	const (
		ifStandIn = "if pd.ddgen.standIn { return }"
		unlocked  = "if fd.ddgenNeedsNoLock() { return %s }"
	)
	checked := func(call string) []replacement {
		return []replacement{{"res := " + call, "res := pollNoError; if !pd.ddgen.standIn { res = " + call + " }; res = pd.ddgenCheck(res, true)"}}
	}
	changed, err := edgePatch{added: pollHooks, host: "fd_unix.go", changes: []change{
		{function: "(*FD).Init", parameters: "net pollable", first: "fd.ddgenOpen()"},
		{function: "(*FD).destroy", replace: []replacement{{
			"err := fd.SysFile.destroy(fd.Sysfd)", "var err error; if !fd.pd.ddgen.standIn { err = fd.SysFile.destroy(fd.Sysfd) }",
		}}},
		{function: "(*FD).decref", first: fmt.Sprintf(unlocked, "nil")},
		{function: "(*FD).readUnlock", first: fmt.Sprintf(unlocked, "")},
		{function: "(*FD).writeUnlock", first: fmt.Sprintf(unlocked, "")},
		{function: "(*pollDesc).close", first: ifStandIn},
		{function: "(*pollDesc).evict", first: ifStandIn},
		{function: "(*pollDesc).prepare", parameters: "mode isFile", replace: checked("runtime_pollReset(pd.runtimeCtx, mode)")},
		{function: "(*pollDesc).wait", parameters: "mode isFile", replace: checked("runtime_pollWait(pd.runtimeCtx, mode)")},
		{function: "setDeadlineImpl", parameters: "fd t mode", replace: []replacement{{
			"runtime_pollSetDeadline(fd.pd.runtimeCtx, d, mode)", "if !fd.pd.ddgen.standIn { runtime_pollSetDeadline(fd.pd.runtimeCtx, d, mode) }",
		}}},
	}}.apply("internal/poll", sources)
	if err != nil {
		return nil, err
	}
	return changed, addField(changed, sources, "pollDesc", "ddgen ddgenState")
}

// observedRandom has the runtime record the numbers that a package draws from Go's own source.
var observedRandom = []renaming{{"", "runtime_rand", "ddgenRandom"}}

const randomHook = "\nfunc ddgenRandom() uint64 { return ddgenObserved(\"random\", runtime_rand()) }\n"

// Files records what package os gets by no system call: temporary names, and what it knows of children and descriptors.
var Files = newEdgePatch("os", withoutFiles, edgePatch{added: processHooks, host: "file_unix.go", calls: observedRandom, changes: []change{
	{function: "(*File).fd", final: `return ddgenObserved("descriptor", %s)`},
	// A copy within the kernel would hide a print.
	{function: "(*File).readFrom", parameters: "r", first: "if f.stdoutOrErr && ddgenEdge != nil { return 0, false, nil }"},
}})
