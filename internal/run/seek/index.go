package seek

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
		index, err := checkpoint.ParseIndex(data)
		if err == nil && failure == nil { // a replay may differ after it has finished its index
			s.index = index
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
	status, total := display.NewStatusLine(s.options.Progress), s.process.Trace.Events()
	defer status.Hide()
	status.Show(200*time.Millisecond, func() string {
		events, _ := readProgress(path)
		return bar(events, total)
	})
	return rerun.Replay(s.run, s.process, options)
}

// readProgress returns what an index replay has noted beside its index: how far it is, and what it is reading that may crash it.
func readProgress(index string) (events uint64, risked string) {
	data, _ := os.ReadFile(index + checkpoint.ProgressSuffix) // it may not have begun
	if len(data) < 8 {
		return 0, ""
	}
	risked, _, _ = strings.Cut(string(data[8:]), "\n")
	return binary.LittleEndian.Uint64(data), risked
}

func bar(done, total uint64) string {
	const width = 30
	percent := int(100 * min(done, total) / max(total, 1))
	return fmt.Sprintf("ddgen: [%-*s] %3d%% of %s", width, strings.Repeat("#", width*percent/100), percent, display.Count(total, "event"))
}
