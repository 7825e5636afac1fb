package rerun

import (
	"fmt"
	"os/exec"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
)

// A Prepared replay is one that its caller starts, watches and ends. It must be closed.
type Prepared struct {
	Command    *exec.Cmd
	attempt    *attempt
	closeInput func()
}

// Prepare is [Replay] up to the start of the process.
func Prepare(run *history.Run, process *history.Process, options Options) (*Prepared, error) {
	a := &attempt{Options: options, run: run, process: process, header: process.Trace.Header, names: display.NewNames(run)}
	if !process.Trace.Replayable() {
		return nil, fmt.Errorf("cannot replay %s: %s", process.Trace.Path, process.Trace.Damage)
	}
	var err error
	a.binary, err = Program(process, a.Binary)
	if err != nil {
		return nil, err
	}
	a.scratch, err = scratch.New("replay")
	if err != nil {
		return nil, err
	}
	p := &Prepared{attempt: a}
	p.Command, err = a.command()
	if err == nil {
		p.closeInput, err = a.connectInput(p.Command)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Dir returns the folder into which the replay records itself.
func (p *Prepared) Dir() string { return p.attempt.scratch.Path }

// Judge is the rest of [Replay], for a process that has ended by itself.
func (p *Prepared) Judge(exit trace.Exit) (trace.Exit, error) {
	return p.attempt.judge(exit, p.Command.Process.Pid)
}

// Close removes [Prepared.Dir].
func (p *Prepared) Close() {
	if p.closeInput != nil {
		p.closeInput()
	}
	p.attempt.scratch.Remove()
}
