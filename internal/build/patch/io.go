package patch

import _ "embed"

//go:embed io.go.txt
var ioHooks string

// IO hands each operation on the channels and locks of an io.Pipe to a variable, which the runtime sets:
//
//	p.rdCh <- nr                             // before
//	ddgenPipe.SendCount("io|…", p.rdCh, nr)  // after
//
// A select becomes a switch on what the variable has chosen. No function of package io stands between the two,
// so a stack trace has the native frames and lines.
var IO = &Patch{Package: "io", Without: "io.Pipe is not recorded", Apply: patchIO}

func patchIO(sources Sources, _ string) (Sources, error) {
	changed, err := applyChanges("io", sources, ioChanges)
	if err != nil {
		return nil, err
	}
	return changed, addDeclarations(changed, sources, "pipe.go", ioHooks)
}

var (
	pollDone = []replacement{
		{"select case <-p.done: default:", "switch"},
		{"case <-p.done:", "case ddgenPipe.IsDone($(), $(Pipe.closed), p.done):"},
	}
	guardError = []replacement{
		{"a.Lock()", "ddgenPipe.Lock($(Pipe.error), &a.Mutex)"},
		{"a.Unlock()", "ddgenPipe.Unlock($(Pipe.error), &a.Mutex)"},
	}
	closeDone = []replacement{
		{"p.once.Do(func() { close(p.done) })", "ddgenPipe.Do($(Pipe.closing), &p.once, func() { ddgenPipe.Close($(Pipe.closed), p.done) })"},
	}
)

var ioChanges = []change{
	{function: "Pipe", replace: []replacement{
		{"make(chan []byte)", "ddgenPipe.MakeData($(Pipe))"},
		{"make(chan int)", "ddgenPipe.MakeCount($(Pipe.count))"},
		{"make(chan struct{})", "ddgenPipe.MakeDone($(Pipe.closed))"},
	}},
	{function: "(*pipe).read", parameters: "b", replace: []replacement{
		pollDone[0], pollDone[1],
		{"select case bw := <-p.wrCh: case <-p.done:", "switch bw, ok := ddgenPipe.Receive($(), $(Pipe), $(Pipe.closed), p.wrCh, p.done);"},
		{"case bw := <-p.wrCh:", "case ok:"},
		{"p.rdCh <- nr", "ddgenPipe.SendCount($(Pipe.count), p.rdCh, nr)"},
		{"case <-p.done:", "default:"},
	}},
	{function: "(*pipe).write", parameters: "b", replace: []replacement{
		pollDone[0], pollDone[1],
		{"p.wrMu.Lock()", "ddgenPipe.Lock($(Pipe.writing), &p.wrMu)"},
		{"p.wrMu.Unlock()", "ddgenPipe.Unlock($(Pipe.writing), &p.wrMu)"},
		{"select case p.wrCh <- b: case <-p.done:", "switch ok := ddgenPipe.Send($(), $(Pipe), $(Pipe.closed), p.wrCh, b, p.done);"},
		{"case p.wrCh <- b:", "case ok:"},
		{"<-p.rdCh", "ddgenPipe.ReceiveCount($(Pipe.count), p.rdCh)"},
		{"case <-p.done:", "default:"},
	}},
	{function: "(*pipe).closeRead", parameters: "err", replace: closeDone},
	{function: "(*pipe).closeWrite", parameters: "err", replace: closeDone},
	{function: "(*onceError).Store", parameters: "err", replace: guardError},
	{function: "(*onceError).Load", replace: guardError},
}
