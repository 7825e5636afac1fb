package seek

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/launch"
	"github.com/ddgen/ddgen/internal/rerun"
	"github.com/ddgen/ddgen/internal/runtime/checkpoint"
	"github.com/ddgen/ddgen/internal/runtime/epoch"
	"github.com/ddgen/ddgen/internal/runtime/seal"
	"github.com/ddgen/ddgen/internal/runtime/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// An index is kept beside its trace, after a line that seals it. Its states are
// written into a program's memory, so one that was made elsewhere is never used.

func indexPath(of *trace.File) string {
	return strings.TrimSuffix(of.Path, wire.TraceSuffix) + wire.IndexSuffix
}

func heading(of *trace.File, index []byte) (string, error) {
	key, err := seal.Own()
	if err != nil {
		return "", err
	}
	sum, err := key.Sum(fmt.Sprint("index ", of.Header.Started.UnixNano(), of.Header.BuildID, of.Size, of.Epochs()), bytes.NewReader(index))
	return "ddgen index 1 " + sum, err
}

// loadIndex takes a file that it cannot use for none.
func loadIndex(of *trace.File) *checkpoint.Index {
	contents, err := os.ReadFile(indexPath(of))
	if err != nil {
		return nil
	}
	first, data, _ := bytes.Cut(contents, []byte("\n"))
	if want, err := heading(of, data); err != nil || want != string(first) {
		return nil
	}
	index, _ := checkpoint.ParseIndex(data) // nil with an error
	return index
}

// keepIndex replaces the file as a whole, so commands may share it.
func keepIndex(of *trace.File, data []byte) error {
	first, err := heading(of, data)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(of.Path), ".index-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, headingErr := fmt.Fprintln(file, first)
	_, dataErr := file.Write(data)
	if err := errors.Join(headingErr, dataErr, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), indexPath(of))
}

// isPrivate reports whether the user asked for the program's values to be kept out of the run.
func isPrivate(of *trace.File) bool {
	setting, set := of.Header.Environment[epoch.ValuesVariable]
	return set && setting != wire.HashSetting("flat") && setting != wire.HashSetting("")
}

// maxCrashes is how often an index replay is begun again, without what it died of reading.
const maxCrashes = 3

// makeIndex leaves s.index nil, and says why, if the run does not replay.
func (s *Seeker) makeIndex() error {
	if _, err := rerun.Program(s.process, s.options.Binary); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ddgen-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	file, path := s.process.Trace, filepath.Join(scratch, "index")
	keeps, often := s.options.Binary == "" && !isPrivate(file), "once"
	if !keeps {
		often = "for this command"
	}
	s.options.Note("indexing %s %s, by a whole replay without its output; --no-index does without", display.Clean(s.process.ID), often)
	var avoided []string
	for s.settled = true; ; {
		exit, failure := s.indexReplay(path, avoided)
		data, _ := os.ReadFile(path) // an unfinished index does not parse
		if exit.Signal == os.Interrupt.String() {
			return ErrInterrupted
		}
		if s.index, err = checkpoint.ParseIndex(data); err == nil {
			if !keeps {
				return nil
			}
			if err := keepIndex(file, data); err != nil {
				s.options.Note("warning: cannot keep the index: %v", err)
			}
			return nil
		}
		_, risked := readProgress(path)
		if risked == "" || len(avoided) == maxCrashes {
			summary, _, _ := strings.Cut(errors.Join(failure, err).Error(), "\n")
			s.options.Note("warning: going on without an index: %s", summary)
			return nil
		}
		avoided = append(avoided, risked)
	}
}

func (s *Seeker) indexReplay(path string, avoided []string) (trace.Exit, error) {
	options := s.options.Options
	options.Streams, options.Note = launch.Streams{}, func(string, ...any) {}
	options.Env = append(slices.Clip(options.Env), rerun.NoRaceReports,
		checkpoint.IndexVariable+"="+path, checkpoint.AvoidVariable+"="+strings.Join(avoided, "\n"))
	defer showProgress(s.options.Progress, path, s.events())()
	return rerun.Replay(s.run, s.process, options)
}
