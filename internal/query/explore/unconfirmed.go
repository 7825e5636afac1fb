package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/scratch"
)

// A failure that was seen is never dropped. Each schedule that fails keeps its run until the search has tried to repeat it,
// and if that does not succeed, and no short cut of the scheduler's is to blame, the run is the finding's.

// remember keeps the run of a schedule whose failure has not come again, unless the bug has one. One that ddgen itself ended shows no failure.
func (b *bug) remember(t *trial) {
	if b.sighting == nil && t.spare != "" && t.abandoned == "" {
		b.sighting, t.remembered = t, true
	}
}

// discard removes the run that a schedule has kept because it failed.
func (t *trial) discard() {
	if t.spare != "" && !t.remembered {
		_ = os.RemoveAll(t.spare) // or else it goes with the search
		t.spare = ""
	}
}

// isSighted reports whether the bug is to be reported with the run in which it was seen.
func (b *bug) isSighted() bool {
	return b.confirmed == nil && b.sighting != nil && b.unwaited == nil && b.count > 0
}

// keepSighting makes the finding of a failure that has not come again.
func (s *explorer) keepSighting(ctx context.Context, b *bug) (*Finding, error) {
	dir, err := s.newRun(b)
	if err != nil {
		return nil, err
	}
	seen := *b.sighting
	seen.keep = seen.spare
	if err := seen.moveTo(dir); err != nil {
		return nil, err
	}
	kept, err := seen.save(true)
	if err != nil {
		return nil, err
	}
	defer kept.run.Close()
	if program := kept.run.Processes[0].Trace.Header.Program; program != "" {
		if err := scratch.Copy(filepath.Join(s.scratch, program), filepath.Join(dir, program), 0o700); err != nil {
			return nil, err
		}
	}
	s.shareProgram(kept)
	f := b.findingIn(kept)
	f.Unconfirmed = true
	doubt := "there was no time to try its schedule again; a longer --budget allows that"
	if b.dismissed > 0 {
		doubt = fmt.Sprintf("it did not come again when %s ran alone; it may depend on real time, on a file or another program, or on the schedules beside it, which --jobs 1 rules out",
			display.Count(b.dismissed, "such schedule"))
	}
	f.Doubts = append(f.Doubts, doubt)
	f.mentionPanics(kept, nil)
	s.tryReplay(ctx, f, kept)
	return f, nil
}
