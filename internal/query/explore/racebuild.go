package explore

import (
	"context"
	"slices"

	"github.com/ddgen/ddgen/internal/build"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// raceShare says that one in so many schedules runs under the race detector.
// It finds a race in any schedule that has both accesses, and is several times as slow.
const raceShare = 8

// AddRaceBuild gives targets their programs of a plan that has -race.
func AddRaceBuild(ctx context.Context, targets []*Target, plan *build.Plan, verb cmdline.Verb) error {
	programs, err := programsOf(ctx, plan, verb)
	for _, target := range targets {
		if at := slices.IndexFunc(programs, func(p launch.Program) bool { return p.Package == target.program.Package }); at >= 0 {
			target.racePath = programs[at].Path
		}
	}
	return err
}

// withoutRace returns a trial of the plain build that shows a bug which first shows with the race detector, or else first.
func (s *explorer) withoutRace(ctx context.Context, b *bug, first *trial) (*trial, error) {
	if !first.config.Race || b.finding.Kind == Race {
		return first, nil
	}
	plain := first.like(first.config)
	plain.config.Race = false
	if err := s.run(ctx, plain); err != nil || !plain.shows(b.finding.Fingerprint) {
		return first, err
	}
	return plain, nil
}
