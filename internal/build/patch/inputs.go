package patch

// InputSources are the patches of the other packages that get something from outside by no system call.
// Instrumented code has events for its clock and its random numbers, and these add those of all other code.
var InputSources = []*Patch{
	newEdgePatch("time", "a replay's uninstrumented code reads the real clock", edgePatch{host: "time.go", added: clockHook, changes: []change{
		{file: "time.go", function: "Now", final: "return ddgenNow(%s)"},
		{file: "time.go", function: "Since", parameters: "t", first: "if ddgenEdge != nil { return Now().Sub(t) }"},
		{file: "time.go", function: "Until", parameters: "t", first: "if ddgenEdge != nil { return t.Sub(Now()) }"},
	}}),
	newEdgePatch("math/rand", withoutRandom, edgePatch{host: "rand.go", added: "package rand" + randomHook, calls: observedRandom}),
	newEdgePatch("math/rand/v2", withoutRandom, edgePatch{host: "rand.go", added: "package rand" + randomHook, calls: observedRandom}),
	newEdgePatch("hash/maphash", withoutRandom, edgePatch{host: "maphash.go", added: "package maphash" + randomHook, calls: observedRandom}),
	newEdgePatch("crypto/internal/sysrand", withoutRandom, edgePatch{host: "rand.go", changes: []change{
		{file: "rand.go", function: "Read", parameters: "b", last: `ddgenObserve("secret", b)`},
	}}),
	newEdgePatch("os/user", "a program that looks up users through C needs --live", edgePatch{host: "user.go", added: userHooks}),
	newEdgePatch("runtime/debug", withoutMetrics, edgePatch{host: "stack.go", added: debugHooks, changes: []change{
		{function: "Stack", replace: []replacement{{"buf[:n]", "[]byte(ddgenObservedText(string(buf[:n])))"}}},
		{function: "SetGCPercent", parameters: "percent", final: `return ddgenObserved("collector's target", %s)`},
		{function: "SetMemoryLimit", parameters: "limit", final: `return ddgenObserved("memory limit", %s)`},
		{function: "ReadGCStats", parameters: "stats", replace: []replacement{{"readGCStats(&stats.Pause)", "ddgenReadPauses(&stats.Pause)"}}},
		{function: "SetCrashOutput", parameters: "f opts", first: "if ddgenEdge != nil { " +
			`if _, answered := ddgenEdge.Ask("crash output", 0, nil); answered { return nil }; defer ddgenEdge.Tell(ddgenAnswer{}) }`},
	}}),
	newEdgePatch("runtime/metrics", withoutMetrics, edgePatch{host: "sample.go", added: metricsHook, changes: []change{
		{function: "Read", parameters: "m", last: "ddgenObserveSamples(m)"},
	}}),
	newEdgePatch("runtime/pprof", withoutMetrics, edgePatch{host: "pprof.go", added: profileHooks, changes: []change{
		{
			function: "(*Profile).WriteTo", parameters: "w debug", first: "to := w; w = new(strings.Builder)", final: "return ddgenWriteProfile(to, w, %s)",
			replace: []replacement{{"p.write(w, debug)", "ddgenWriteProfile(to, w, p.write(w, debug))"}},
		},
		{function: "StartCPUProfile", parameters: "w", replace: []replacement{{"go profileWriter(w)", "go profileWriter(ddgenBeginProfile(w))"}}},
		{function: "StopCPUProfile", last: "ddgenEndProfile()"},
	}}),
	newEdgePatch("context", "a replay cannot print a context with a deadline", edgePatch{host: "context.go", changes: []change{
		{function: "(*cancelCtx).String", final: "return ddgenObservedText(%s)"},
		{function: "(*timerCtx).String", final: "return ddgenObservedText(%s)"},
	}}),
	newEdgePatch("testing", "a replay's tests may have other deadlines, allocations and folders", edgePatch{host: "testing.go", added: mutexHooks, changes: []change{
		{function: "(*common).makeTempDir", replace: []replacement{ // which numbers its folders
			{"c.tempDirMu.Lock()", "ddgenLock($(tempDirMu), &c.tempDirMu)"}, {"c.tempDirMu.Unlock()", "ddgenUnlock($(tempDirMu), &c.tempDirMu)"},
		}},
		{function: "(*T).Deadline", final: `ddgenObserve("deadline", (*[2]uint64)(unsafe.Pointer(&deadline))[:]); return %s`},
		// Under go test -json, Run sets os.Stderr to os.Stdout. A replay is only verbose, and must do so too.
		{function: "(*M).Run", replace: []replacement{{"chatty.json", `ddgenObserved("one stream", chatty.json)`}}},
		{function: "AllocsPerRun", parameters: "runs f", final: `return ddgenObserved("allocations", %s)`},
	}}),
	newEdgePatch("os/signal", "a replay may ignore other signals", edgePatch{host: "signal.go", changes: []change{
		{function: "Ignored", parameters: "sig", final: `return ddgenObserved("ignored", %s)`},
	}}),
	{
		Package: "golang.org/x/sys/unix",
		Without: "a replay has its own process id there",
		Apply: func(sources Sources, _ string) (Sources, error) {
			return inTurn(sources,
				func(s Sources) (Sources, error) {
					return renameCalls(s, []renaming{{"zsyscall_", "RawSyscallNoError", "ddgenNoError"}, {"zsyscall_", "SyscallNoError", "ddgenNoError"}})
				},
				func(s Sources) (Sources, error) { return replaceNamesakes(s, "syscall_linux.go", noErrorHook) },
			)
		},
	},
}

const (
	withoutRandom  = "a replay's uninstrumented code draws other random numbers"
	withoutMetrics = "a replay has its own metrics, profiles and stack traces"

	clockHook = `package time

func ddgenNow(t Time) Time {
	words := ddgenObserved("clock", [2]uint64{t.wall, uint64(t.ext)})
	t.wall, t.ext = words[0], int64(words[1])
	return t
}
`
	debugHooks = `package debug

import "time"

func ddgenReadPauses(pauses *[]time.Duration) {
	readGCStats(pauses)
	*pauses = (*pauses)[:ddgenObserved("pauses", len(*pauses))]
	ddgenObserve("pause times", *pauses)
}
`
	metricsHook = `package metrics

func ddgenObserveSamples(samples []Sample) {
	for i := range samples {
		if value := &samples[i].Value; value.kind == KindFloat64Histogram {
			ddgenObserve("histogram", (*Float64Histogram)(value.pointer).Counts)
		} else {
			value.scalar = ddgenObserved("metric", value.scalar)
		}
	}
}
`
	// mutexHooks are variables of ddgen's package rt, and must have their types.
	mutexHooks = `package testing

import "sync"

//go:linkname ddgenMutexes ddgen.mutexes
var ddgenMutexes struct{ Lock, Unlock func(at string, mutex *sync.Mutex) }

func ddgenLock(at string, mutex *sync.Mutex) {
	if ddgenMutexes.Lock == nil {
		mutex.Lock()
	} else {
		ddgenMutexes.Lock(at, mutex)
	}
}

func ddgenUnlock(at string, mutex *sync.Mutex) {
	if ddgenMutexes.Unlock == nil {
		mutex.Unlock()
	} else {
		ddgenMutexes.Unlock(at, mutex)
	}
}
`
	// profileHooks have each profile made whole, and then written as it was recorded. Go writes that of the processor only at its end too.
	profileHooks = `package pprof

import (
	"io"
	"strings"
)

func ddgenWriteProfile(to, made io.Writer, err error) error {
	if err == nil {
		_, err = to.Write([]byte(ddgenObservedText(made.(*strings.Builder).String())))
	}
	return err
}

// ddgenCPU is guarded by cpu.
var ddgenCPU struct {
	profile *strings.Builder
	to      io.Writer
}

func ddgenBeginProfile(w io.Writer) io.Writer {
	ddgenCPU.profile, ddgenCPU.to = new(strings.Builder), w
	return ddgenCPU.profile
}

func ddgenEndProfile() {
	ddgenWriteProfile(ddgenCPU.to, ddgenCPU.profile, nil)
	ddgenCPU.profile, ddgenCPU.to = nil, nil
}
`
	// noErrorHook takes the place of assembly that makes a system call itself.
	noErrorHook = `package unix

func ddgenNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) {
	r1, r2, _ = Syscall(trap, a1, a2, a3)
	return r1, r2
}
`
)
