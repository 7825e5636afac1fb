// Package explore searches the schedules of a program or its tests for failures.
//
// Each schedule is a process of its own, under the runtime's scheduler. A
// failure counts once it has been reproduced. It is then shrunk to few departures
// from the usual schedule, compared with a passing run, and kept as a run that replays.
//
// Start at [Explore]. plan.go chooses schedules by strategies.go, trial.go runs one, and judge.go finds what went wrong in it.
// confirm.go reproduces a failure, shrink.go and compare.go explain it, keep.go makes it a [Finding],
// and merge.go joins those of one bug.
package explore

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/analysis/findings"
	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/scratch"
)

// Options steer a search.
type Options struct {
	Runs      int           // the most schedules to run, or 0 for no limit
	Budget    time.Duration // for running them, or 0 for no limit
	Seed      uint64
	Jobs      int
	MaxDelay  time.Duration // by which timers may get ahead of goroutines that can run
	Strict    bool          // a test that only gives up at its own timeout then is a finding too
	Faults    netfault.Set  // that may strike connections, beside short reads and delays
	Timeout   time.Duration // of one schedule, in real time
	StopEarly bool          // at the first new finding
	Ignore    []findings.Kind
	Accepted  map[string]bool // fingerprints
	Near      *Failure        // to search around
	Trust     bool            // Near's program may be run even if the user did not record it
	// NewRun returns an empty folder in which to keep a finding.
	NewRun   func(name string) (string, error)
	Progress func(Progress)
}

// Progress is how far a search has got.
type Progress struct {
	Runs, Findings int
	Shrinking      bool
}

// An explorer is the state of [Explore].
type explorer struct {
	Options
	scratch      string    // also has the one copy of each program, for all the runs that are not whole
	start        time.Time // of virtual time
	targets      []*Target
	random       *rand.Rand
	strategies   []strategy
	ports        sync.Mutex // held by a schedule that may listen at a real, fixed port
	started      int        // targets that have been given their first schedule
	joined       bool       // the targets that run parallel tests together have been added
	runs         int
	bugs         []*bug
	seen         map[string]*bug   // by fingerprint
	keptPrograms map[string]string // by name: the path of the first copy in a finding's run
	tally        tally
	judged       atomic.Bool // some trial has ended by itself, with no finding but those that are ignored
}

// batch is how many schedules are planned at once. It does not depend on the
// number of processors, so that neither do the schedules.
const batch = 32

// Explore searches until a limit is reached or ctx ends, and reports what it has found by then.
//
// With no limit at all it runs 1,000 schedules, or 100 for each target, for at most a minute.
// With a Budget, all of it takes at most that, twice the Timeout, and the time for shrinking.
func Explore(ctx context.Context, targets []*Target, options Options) (*Report, error) {
	folder, err := scratch.New("search")
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	s := newExplorer(targets, options, folder.Path)
	if s.Runs == 0 && s.Budget == 0 {
		s.Runs, s.Budget = max(1000, 100*len(targets)), time.Minute
	}
	if s.Near != nil {
		s.MaxDelay = max(s.MaxDelay, s.Near.MaxDelay)
		targets[0].realTime, targets[0].realSockets = s.Near.RealTime > 0, s.Near.RealSockets
	}
	// Confirming may go on beyond the budget, or a failure in the last batch would be lost.
	limited, extended := ctx, ctx
	if s.Budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, s.Budget)
		defer cancel()
		extended, cancel = context.WithTimeout(ctx, s.Budget+s.Timeout)
		defer cancel()
	}
	for limited.Err() == nil && (!s.StopEarly || s.found() == 0) {
		size := batch
		if s.Runs > 0 {
			size = min(size, s.Runs-s.runs)
		}
		trials := s.next(size)
		if len(trials) == 0 {
			break
		}
		for _, t := range trials {
			t.spares = true
		}
		progress := Progress{Runs: s.runs, Findings: s.found()}
		if err := s.runAll(limited, trials, func() { progress.Runs++; s.Progress(progress) }); err != nil {
			return nil, err
		}
		if err := s.learn(extended, trials); err != nil {
			return nil, err
		}
	}
	return s.report(ctx, time.Since(s.start))
}

func newExplorer(targets []*Target, options Options, scratch string) *explorer {
	return &explorer{
		Options: options, scratch: scratch, start: time.Now(), targets: targets,
		random: rand.New(rand.NewPCG(options.Seed, 0)), strategies: strategies, seen: map[string]*bug{}, keptPrograms: map[string]string{},
	}
}

// runAll runs trials side by side, and calls each, if it is not nil, after every one that ctx has not cut short.
func (s *explorer) runAll(ctx context.Context, trials []*trial, each func()) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Jobs)
	var one sync.Mutex
	for _, t := range trials {
		group.Go(func() error {
			err := s.run(ctx, t)
			if t.done && each != nil {
				one.Lock()
				defer one.Unlock()
				each()
			}
			return err
		})
	}
	return group.Wait()
}

func (s *explorer) found() (count int) {
	for _, b := range s.bugs {
		if (b.confirmed != nil || b.isSighted()) && !s.Accepted[b.finding.Fingerprint] {
			count++
		}
	}
	return count
}

// ShowProgress returns a value for [Options.Progress] that keeps one changing line on a terminal,
// and writes a line now and then to a log. The caller calls hide when the search has ended.
func ShowProgress(out io.Writer) (show func(Progress), hide func()) {
	const terminalDelay, logInterval = 200 * time.Millisecond, 15 * time.Second
	status, terminal := display.NewStatusLine(out), display.IsTerminal(out)
	began, logged := time.Now(), time.Now()
	return func(p Progress) {
		text := func() string {
			line := fmt.Sprintf("ddgen: %s in %v, %s", display.Count(p.Runs, "schedule"), time.Since(began).Round(time.Second), display.Count(p.Findings, "finding"))
			if p.Shrinking {
				line += "; shrinking"
			}
			return line
		}
		status.Show(terminalDelay, text)
		if !terminal && time.Since(logged) >= logInterval {
			logged = time.Now()
			fmt.Fprintln(out, text())
		}
	}, status.Hide
}
