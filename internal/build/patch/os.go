package patch

import (
	"cmp"
	_ "embed"
)

//go:embed os.go.txt
var osHooks string

// OS tells a variable, which the runtime sets, of each pipe and each child process. For a file that it wants to record,
// the variable returns a value, which then gets the calls that would go to the file's descriptor:
//
//	n, err = f.pfd.Read(b)                                                                 // before
//	if f.ddgen != nil { n, err = f.ddgen.Read("os|…", &f.pfd, b) } else { n, err = f.pfd.Read(b) } // after
var OS = &Patch{Package: "os", Without: "os.Pipe and waits for child processes are not recorded", Apply: patchOS}

func patchOS(sources Sources, _ string) (Sources, error) {
	changed, err := applyChanges("os", sources, osChanges)
	if err != nil {
		return nil, err
	}
	return changed, cmp.Or(addField(changed, sources, "file", "ddgen ddgenFile"), addDeclarations(changed, sources, "file_unix.go", osHooks))
}

// Copying within the kernel would hide the bytes, so a recorded file declines, and its caller reads and writes.
const declineCopy = "if f.ddgen != nil { return 0, false, nil }"

var osChanges = []change{
	{function: "Pipe", final: "r, w, err = %s; if ddgenOS != nil { r.ddgen, w.ddgen = ddgenOS.Pipe($(), syscall.EPIPE) }; return r, w, err"},
	{function: "(*File).read", parameters: "b", replace: []replacement{{
		"n, err = f.pfd.Read(b)",
		"if f.ddgen != nil { n, err = f.ddgen.Read($(Pipe), &f.pfd, ddgenHide(b)) } else { n, err = f.pfd.Read(b) }",
	}}},
	{function: "(*File).write", parameters: "b", replace: []replacement{{
		"n, err = f.pfd.Write(b)",
		"if f.ddgen != nil { n, err = f.ddgen.Write($(Pipe), ddgenHideFile(f), &f.pfd, ddgenHide(b)) } else { n, err = f.pfd.Write(b) }",
	}}},
	{function: "(*File).Close", final: "if f.file != nil && f.ddgen != nil { return f.ddgen.Close($(Pipe), f.file.close) }; return %s"},
	{function: "(*File).setDeadline", parameters: "t", final: "if f.ddgen != nil { t = f.ddgen.Deadline($(Pipe), t, true, true) }; return %s"},
	{function: "(*File).setReadDeadline", parameters: "t", final: "if f.ddgen != nil { t = f.ddgen.Deadline($(Pipe), t, true, false) }; return %s"},
	{function: "(*File).setWriteDeadline", parameters: "t", final: "if f.ddgen != nil { t = f.ddgen.Deadline($(Pipe), t, false, true) }; return %s"},
	{function: "(*File).fd", final: "if f.ddgen != nil { f.ddgen.Expose($(Pipe)) }; return %s"},
	{function: "(*File).SyscallConn", final: "if f.file != nil && f.ddgen != nil { f.ddgen.Expose($(Pipe)) }; return %s"},
	{function: "(*File).readFrom", parameters: "r", first: declineCopy},
	{function: "(*File).writeTo", parameters: "w", first: declineCopy},
	{
		function: "StartProcess", parameters: "name argv attr",
		final: "p, err := %s; if err == nil && ddgenOS != nil { ddgenOS.Started($(), name, p.Pid) }; return p, err",
	},
	{function: "(*Process).Wait", final: "if ddgenOS != nil { ddgenOS.Waiting($(), p.Pid); defer ddgenOS.Waited($(), p.Pid) }; return %s"},
}

// Signal hands the wait for the next signal to a variable, which the runtime sets. The rest of the package is rewritten as any other.
var Signal = &Patch{Package: "os/signal", Without: "a replay must be sent its signals again", Apply: patchSignal}

const signalHooks = `package signal

import _ "unsafe"

// ddgenNextSignal is the variable signalHook of ddgen's package rt, and must have its type.
//
//go:linkname ddgenNextSignal ddgen.nextSignal
var ddgenNextSignal = func(at string, receive func() uint32) uint32 { return receive() }
`

func patchSignal(sources Sources, _ string) (Sources, error) {
	changed, err := applyChanges("os/signal", sources, []change{
		{function: "loop", replace: []replacement{{"signal_recv()", "ddgenNextSignal($(), signal_recv)"}}},
	})
	if err != nil {
		return nil, err
	}
	return changed, addDeclarations(changed, sources, "signal_unix.go", signalHooks)
}
