package seek

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/scratch"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// maxCrashes is how often an index replay is begun again, without what it died of reading.
const maxCrashes = 3

// makeIndex leaves s.index nil, and says why, if the run does not replay.
func (s *Seeker) makeIndex() error {
	if _, err := rerun.Program(s.process, s.options.Options); err != nil {
		return err
	}
	dir, err := scratch.New("index")
	if err != nil {
		return err
	}
	defer dir.Remove()
	path, keeps, often := filepath.Join(dir.Path, "index"), s.keeps(), "once"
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
		s.index, err = checkpoint.ParseIndex(data)
		if err == nil {
			if !keeps {
				return nil
			}
			if err := s.indexFile().write(data); err != nil {
				s.options.Note("warning: cannot keep the index: %v", err)
			}
			return nil
		}
		_, risked := readProgress(path)
		if risked == "" || len(avoided) == maxCrashes {
			s.options.Note("warning: going on without an index: %s", firstLine(errors.Join(failure, err)))
			return nil
		}
		avoided = append(avoided, risked)
	}
}

func (s *Seeker) indexReplay(path string, avoided []string) (trace.Exit, error) {
	options := s.options.Options
	options.Streams, options.Note = launch.Streams{}, nil
	options.Env = append(slices.Clip(options.Env), rerun.NoRaceReports)
	options.Job.Replay.Index, options.Job.Replay.Avoid = path, avoided
	defer showProgress(s.options.Progress, path, s.events())()
	return rerun.Replay(s.run, s.process, options)
}
