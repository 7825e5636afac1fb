package patch

import (
	"bytes"
	_ "embed"
	"fmt"
	"path/filepath"
)

//go:embed runtime.go.txt
var additions string

// addedFile sorts last, so that the debug symbols of its variables are numbered after all that is exported.
const addedFile = "zz_ddgen.go"

var runtimeChanges = []change{
	{file: "mprof.go", function: "Stack", parameters: "buf all", first: "if ddgenTranslatesFor(sys.GetCallerPC()) { return ddgenHooks.stack(buf, all) }"},
	{file: "mprof.go", function: "goroutineProfileWithLabels", parameters: "p labels", final: "n, ok = %s; return ddgenProfile(p, labels, n, ok)"},
	{file: "mprof.go", function: "goroutineLeakProfileWithLabels", parameters: "p labels", final: "n, ok = %s; return ddgenProfile(p, labels, n, ok)"},
	{file: "traceback.go", function: "goroutineheader", parameters: "gp", first: "ddgenBeginStack()"},
	{file: "traceback.go", function: "printcreatedby", parameters: "gp", last: "ddgenEndStack(true)"},
	{file: "proc.go", function: "doInit", parameters: "ts", first: "ddgenSortInits(ts)"},
	{file: "print.go", function: "gwrite", parameters: "b", first: "if ddgenHoldBack(b) { return }"},
	{file: "symtab.go", function: "(*Frames).Next", final: "frame.Function = ddgenRename(frame.Function, frame.File, frame.Line); return %s"},
	{file: "symtab.go", function: "runtime_FrameSymbolName", parameters: "f", final: "return ddgenRename(%s, f.File, f.Line)"},
	{file: "rand.go", function: "randinit", replace: []replacement{{"globalRand.state.Init(*seed)", "ddgenShareSeed(seed); globalRand.state.Init(*seed)"}}},
	{file: "cgocall.go", function: "cgocall", parameters: "fn arg", first: "ddgenBeforeC(sys.GetCallerPC())"},
	{file: "panic.go", function: "gopanic", parameters: "e", first: "ddgenBeforePanic(e)"},
	{file: "proc.go", function: "os_beforeExit", parameters: "exitCode", first: "if ddgenExiting != nil { ddgenExiting(exitCode) }"},
	{file: "heapdump.go", function: "runtime_debug_WriteHeapDump", parameters: "fd", first: "if ddgenHermetic { return }"},
	{file: "mstats.go", function: "ReadMemStats", parameters: "m", last: "ddgenObserveStats(unsafe.Pointer(&m.Alloc))"},
}

// RuntimeIdentity is a text that changes whenever [Runtime] does.
func RuntimeIdentity() string { return fmt.Sprint(runtimeChanges) + additions }

// Runtime makes Go's package runtime pass its stack dumps and goroutine profiles through the hooks of
// package traceback, and initialise packages in the order that the linker is given.
// It also gives package edge what only it knows: its seed, its calls of C, and where Go code may run.
// And it tells of each panic and of os.Exit. Without those the patched package behaves as the original.
//
// Every package imports runtime, so an overlay would have all of them compiled again. This patch leaves the
// package's export data as it is: it changes no function that another package can inline, and adds only
// symbols that are linked by name. What was compiled against the original can therefore be linked with
// the patched package, which is compiled on its own. [SameExports] checks that, and so does the linker.
var Runtime = &Patch{
	Package: "runtime",
	Without: "stack traces will show ddgen's frames, packages may be initialised in another order, and a replay needs --live",
	Apply:   patchRuntime,
}

func patchRuntime(sources Sources, _ string) (Sources, error) {
	changed, err := applyChanges("runtime", sources, runtimeChanges)
	for path := range changed {
		changed[filepath.Join(filepath.Dir(path), addedFile)] = []byte(additions)
		break // all lie in one folder
	}
	return changed, err
}

// SameExports reports whether two compiled packages have the same export data, which includes the numbers of their symbols.
func SameExports(a, b []byte) bool {
	exports := func(archive []byte) []byte {
		_, data, _ := bytes.Cut(archive, []byte("\n$$B\n"))
		data, _, _ = bytes.Cut(data, []byte("\n$$\n"))
		return data
	}
	return len(exports(a)) > 0 && bytes.Equal(exports(a), exports(b))
}
