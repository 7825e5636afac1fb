package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// A toolJob is what the hooks around vet, cover and the compiler need to know of the original build.
type toolJob struct {
	Go        *gotool.Go     // only for cover, as it holds the environment
	Overlay   gotool.Overlay // without the rewritten files
	Rewritten gotool.Overlay // with them
	LoadFlags []string
	Patterns  []string
	Scope     []instrument.Target
	Coverable []string            // see Plan.findCoverable
	Exports   map[string]string   // by ImportPath, of the originals that have been compiled
	Fallbacks map[string]fallback // by import path
}

// target returns the package in scope that has an import path, or nil.
func (j *toolJob) target(importPath string) *instrument.Target {
	if i := slices.IndexFunc(j.Scope, func(t instrument.Target) bool { return t.Path() == importPath }); i >= 0 {
		return &j.Scope[i]
	}
	return nil
}

// toolexec returns the value for -toolexec, which puts ddgen in front of the user's own.
func (p *Plan) toolexec() (string, error) {
	chain, err := cmdline.Split(p.flag("toolexec"))
	if err != nil {
		return "", fmt.Errorf("-toolexec: %w", err)
	}
	job := toolJob{
		Overlay: p.wiring.Overlay, Rewritten: p.overlay, LoadFlags: append(p.line.LoadFlags(), p.wiring.Flags...),
		Patterns: p.line.Packages, Scope: p.scope, Exports: map[string]string{}, Fallbacks: p.fallbacks,
	}
	if p.covers() {
		job.Go, job.Coverable = p.wiring.Go, p.coverable
	}
	for _, pkg := range p.source.Packages {
		if pkg.Export != "" {
			job.Exports[pkg.ImportPath] = pkg.Export
		}
	}
	command, err := p.hookCommand(ToolHook)
	return command, errors.Join(err, p.writeLinkJob(command),
		writeJSON(filepath.Join(p.scratch.Path, toolChainFile), chain),
		writeJSON(filepath.Join(p.scratch.Path, toolJobFile), job))
}

// ServeTool runs one of go's tools. It takes the arguments that follow [ToolHook] and returns an exit status.
func ServeTool(ctx context.Context, args []string) (status int, err error) {
	if len(args) < 2 {
		return 0, errors.New(ToolHook + " is for the go command to call")
	}
	call := toolCall{scratch: args[0], path: args[1], args: args[2:]}
	if err := readJSON(filepath.Join(call.scratch, toolChainFile), &call.chain); err != nil {
		return 0, err
	}
	go exitWithPlan(call.scratch)
	tool := strings.TrimSuffix(filepath.Base(call.path), ".exe")
	switch {
	case tool == "cover" && call.asksVersion():
		return call.coverVersion()
	case tool == "link" && call.asksVersion():
		return call.linkVersion()
	case tool == "link":
		status, err = call.link(ctx)
	case tool == "compile":
		status, err = call.compile()
	case tool == "cover":
		status, err = call.cover(ctx)
	case tool == "vet":
		return call.vet()
	default:
		status, err = call.run(os.Stdout)
	}
	if status != 0 || err != nil {
		err = errors.Join(err, mark(call.scratch, toolFailedMark))
	}
	return status, err
}

type toolCall struct {
	scratch string
	chain   []string
	path    string
	args    []string
}

func (c *toolCall) asksVersion() bool { return slices.Equal(c.args, []string{"-V=full"}) }

func (c *toolCall) run(stdout io.Writer) (int, error) {
	words := slices.Concat(c.chain, []string{c.path}, c.args)
	command := exec.Command(words[0], words[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, stdout, os.Stderr
	exit, err := launch.Supervise(command)
	if exit.Signal != "" {
		fmt.Fprintf(os.Stderr, "%s: signal: %s\n", filepath.Base(c.path), exit.Signal)
	}
	return exit.Status, err
}

func (c *toolCall) job() (*toolJob, error) {
	job := new(toolJob)
	return job, readJSON(filepath.Join(c.scratch, toolJobFile), job)
}
