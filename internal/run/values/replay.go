package values

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/runtime/modes/readout"
	"github.com/ddgen/ddgen/internal/scratch"
)

// The file beside a trace is a heading, which ends in the request, and then what the replay wrote.
// Only a complete reading is kept, and the file is only ever replaced as a whole.

func keptPath(p *history.Process) string {
	return strings.TrimSuffix(p.Trace.Path, wire.TraceSuffix) + wire.StatesSuffix
}

// heading ties the file to one recording, and to how far that had got.
func heading(p *history.Process) string {
	var events uint64
	for _, g := range p.Goroutines {
		events += g.Events
	}
	return fmt.Sprintf("ddgen states 1 %d %q %d ", p.Trace.Header.Started.UnixNano(), p.Trace.Header.BuildID, events)
}

// readFile takes a file that is not of this recording, or that no replay can have written, for none.
func readFile(path string, p *history.Process) (*reading, error) {
	const maxHeading = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > readout.MaxBytes+maxHeading {
		return nil, errors.New("there is no file of values")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	first, lines, _ := bytes.Cut(text, []byte("\n"))
	request, ours := strings.CutPrefix(string(first), heading(p))
	if !ours {
		return nil, errors.New("the values are of another recording")
	}
	r, err := parse(lines, readout.ParseRequest(request))
	if err != nil {
		return nil, err
	}
	return r, r.findObjects(p)
}

func (s *Store) load(p *history.Process) (*reading, error) {
	request := s.request
	if kept, err := readFile(keptPath(p), p); err == nil {
		request = request.With(kept.request)
		if request.String() == kept.request.String() {
			return kept, nil
		}
	}
	if s.options.NoReplay {
		return &reading{unread: "no replay was made"}, nil
	}
	if _, err := rerun.Program(p, rerun.Options{Trust: s.options.Trust}); err != nil {
		return s.giveUp(p, new(reading), err.Error()), nil
	}
	file, unkept := scratch.CreateTemp(filepath.Dir(p.Trace.Path), ".states-")
	if unkept != nil {
		var err error
		file, err = scratch.CreateTemp("", "ddgen-states-")
		if err != nil {
			return nil, err
		}
	}
	defer os.Remove(file.Name())
	_, failure := file.WriteString(heading(p) + request.String() + "\n")
	path, err := filepath.Abs(file.Name())
	if err := cmp.Or(failure, file.Close(), err); err != nil {
		return nil, err
	}
	r, err := s.replay(p, request, path)
	if err != nil || r.unread != "" {
		return r, err
	}
	if unkept == nil {
		unkept = os.Rename(path, keptPath(p))
	}
	if unkept != nil {
		s.options.Note("warning: cannot keep the values with the run, so the next look replays again: %v", unkept)
	}
	return r, nil
}

func (s *Store) replay(p *history.Process, request readout.Request, path string) (*reading, error) {
	s.options.Note("replaying %s to read %s", display.Clean(p.ID), describe(s.request))
	exit, failure := rerun.Replay(s.run, p, rerun.Options{Trust: s.options.Trust, Job: job.Job{Values: job.Values{Request: request.String(), File: path}}, Env: []string{
		// Shared variables are read without the program's locks, and a report would fail a test.
		"GORACE=report_bugs=0",
	}})
	if exit.Signal == os.Interrupt.String() && (p.Trace.Exit == nil || *p.Trace.Exit != exit) {
		return nil, ErrInterrupted
	}
	r, err := readFile(path, p)
	if err != nil {
		return nil, fmt.Errorf("cannot read what the replay wrote: %w", err)
	}
	var why string
	switch {
	case r.full:
		why = fmt.Sprintf("the values take more than %d MiB; name fewer or smaller variables", readout.MaxBytes>>20)
	case failure != nil:
		why = strings.TrimSpace(failure.Error())
	case len(r.layouts) == 0:
		why = "the program cannot write its values; record it again with this version of ddgen"
	default:
		return r, nil
	}
	return s.giveUp(p, r, why), nil
}

func (s *Store) giveUp(p *history.Process, r *reading, why string) *reading {
	r.unread, _, _ = strings.Cut(why, "\n")
	s.options.Note("warning: values of %s stay unread: %s", display.Clean(p.ID), why)
	return r
}

func describe(request readout.Request) string {
	var parts []string
	if request.AllVariables {
		parts = append(parts, "its variables")
	} else if len(request.Variables) > 0 {
		parts = append(parts, display.Clip(strings.Join(request.Variables, ", "), 80))
	}
	if request.Messages {
		parts = append(parts, "its messages")
	}
	return cmp.Or(strings.Join(parts, " and "), "the names of its variables")
}
