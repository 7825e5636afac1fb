package summary

import (
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/run/seek"
	"github.com/ddgen/ddgen/replay/checkpoint"
)

// maxPlanned is the most events of a process whose replays are planned unasked, which takes memory for each.
const maxPlanned = 5_000_000

// replayJSON says what replays of a process from its epochs would cost.
type replayJSON struct {
	// WorstEvents is the most events of earlier epochs that one executes, and WorstEpoch is where it begins.
	WorstEvents uint64 `json:"worst_events"`
	WorstEpoch  uint64 `json:"worst_epoch"`
	// Earliest is the first epoch from which there is one. It is absent if there is none.
	Earliest   *uint64  `json:"earliest,omitempty"`
	WantsIndex bool     `json:"wants_index"`
	Reasons    []string `json:"reasons"`
}

// replayOf returns nil for a process that has one epoch, is damaged, or is too large.
func (s *Summary) replayOf(p *history.Process, anySize bool) *replayJSON {
	if p.Trace.Epochs() == 1 || s.processes[p].events > maxPlanned && !anySize {
		return nil
	}
	seeker, err := seek.New(s.run, p, seek.Options{})
	if err != nil { // the damage is reported elsewhere
		return nil
	}
	worst := seeker.Worst()
	r := &replayJSON{
		WorstEvents: worst.Events, WorstEpoch: worst.Epoch, WantsIndex: worst.WantsIndex && p.Trace.Horizon == 0,
		Reasons: append([]string{}, seeker.Explain(worst.Setbacks)...),
	}
	if worst.Earliest < p.Trace.Epochs() {
		r.Earliest = &worst.Earliest
	}
	return r
}

// replays gives the worst re-execution of each process that has epochs, and the reasons for it.
func (p *page) replays() {
	for _, process := range p.run.Processes {
		r, id := p.replayOf(process, p.All), display.Clean(process.ID)
		switch {
		case r == nil && p.processes[process].events > maxPlanned && !p.All:
			p.Printf("\nreplay of %s: --all plans it from each epoch\n", id)
			p.reasons(p.refusals(process))
			continue
		case r == nil:
			continue
		case r.Earliest == nil:
			p.Printf("\nreplay of %s: not possible, since what remains depends on dropped events\n", id)
		default:
			p.Printf("\nreplay of %s: at worst, from epoch %d, it executes %s again (%.1f%% of the run)\n", id, r.WorstEpoch,
				display.Count(r.WorstEvents, "earlier event"), 100*float64(r.WorstEvents)/float64(max(p.processes[process].events, 1)))
			if *r.Earliest > 0 {
				p.Printf("  it can begin at epoch %d or later\n", *r.Earliest)
			}
		}
		if r.WantsIndex && rerun.IsUnclosed(process) {
			p.Printf("  that is without an index, which only 'ddgen replay --live --from' makes and uses\n")
		} else if r.WantsIndex {
			p.Printf("  that is without an index, which the first 'ddgen replay --from' makes\n")
		}
		p.reasons(r.Reasons)
	}
}

// unclosed says which processes replay only with --live, in a line for each reason.
func (p *page) unclosed() {
	var reasons []string
	ids := map[string][]string{}
	for _, process := range p.run.Processes {
		why := process.Trace.Unclosed()
		if why != "" && ids[why] == nil {
			reasons = append(reasons, why)
		}
		ids[why] = append(ids[why], process.ID)
	}
	if len(reasons) > 0 {
		p.Printf("\n")
	}
	for _, why := range reasons {
		p.Printf("a replay of %s needs --live: %s\n", display.Clean(display.Few(ids[why])), display.Clean(why))
	}
}

func (p *page) reasons(lines []string) {
	shown := lines[:p.Shown(len(lines), maxRows)]
	for _, line := range shown {
		p.Printf("  %s\n", line)
	}
	if len(shown) < len(lines) {
		p.Printf("  and %d more\n", len(lines)-len(shown))
	}
}

// refusals lists the loops in which an epoch ended and that the rewriter refused, which takes no planning.
func (p *page) refusals(process *history.Process) (lines []string) {
	for _, site := range process.Sites() {
		if strings.HasPrefix(site.Name, "!") {
			lines = append(lines, p.Names.Position(site)+": cannot restore this loop: "+display.Clean(checkpoint.ParseLoop(site.Name).Refusal))
		}
	}
	return lines
}
